#include "report/experiment/grid_plot.h"

#include "report/chart/chart.h"
#include "util/array.h"

#include <ctype.h>

constexpr size_t MAX_PANELS = 4;
constexpr size_t MIN_TILES = 12;

/* The values over two factors, with a row for each level of `series_factor`, which may be nullptr.
 */
struct slice {
    const struct factor *x_factor, *series_factor;
    size_t columns, rows;
    double *means, *lows, *highs;
    struct buffer title;
    struct buffer subtitle; /* the levels of the other factors */
};

static void slice_destroy(struct slice *slice) {
    free(slice->means);
    free(slice->lows);
    free(slice->highs);
    buffer_destroy(&slice->title);
    buffer_destroy(&slice->subtitle);
}

static void write_slice_titles(struct slice *slice, const struct grid_plot *plot, uint32_t anchor) {
    buffer_printf(&slice->title, "%c%s by %s", toupper((unsigned char)plot->axis.label[0]),
                  plot->axis.label + 1, get_setting_title(slice->x_factor->id).text);
    if (slice->series_factor)
        buffer_printf(&slice->title, " and %s", get_setting_title(slice->series_factor->id).text);
    if (plot->grid->factor_count > 2) {
        buffer_add_string(&slice->subtitle, "with ");
        result_grid_write_name(&slice->subtitle, plot->grid, anchor, slice->x_factor,
                               slice->series_factor);
    }
}

static bool slice_init(struct slice *slice, const struct grid_plot *plot, uint32_t anchor,
                       struct error *error) {
    const struct result_grid *grid = plot->grid;
    const struct factor *x_factor = result_grid_find_widest_factor(grid, nullptr);
    const struct factor *series_factor = result_grid_find_widest_factor(grid, x_factor);
    *slice = (struct slice){x_factor, series_factor, x_factor->count,
                            series_factor ? series_factor->count : 1};
    const size_t count = slice->columns * slice->rows;
    if (!ARRAY_NEW(slice->means, count) || !ARRAY_NEW(slice->lows, count) ||
        !ARRAY_NEW(slice->highs, count))
        return fail_memory(error);
    for (size_t i = 0; i < count; i++) {
        const uint32_t in_row =
            result_grid_move(grid, anchor, series_factor, (uint32_t)(i / slice->columns));
        const uint32_t config =
            result_grid_move(grid, in_row, x_factor, (uint32_t)(i % slice->columns));
        const struct estimate value =
            config == NO_INDEX ? (struct estimate){NAN, NAN} : plot->values[config];
        slice->means[i] = value.mean;
        slice->lows[i] = value.mean - value.margin;
        slice->highs[i] = value.mean + value.margin;
    }
    write_slice_titles(slice, plot, anchor);
    return buffer_check(&slice->title, error) && buffer_check(&slice->subtitle, error);
}

/* Values that span orders of magnitude get a log scale, unless that would hide a 0. */
static struct axis make_value_axis(const struct grid_plot *plot, const struct slice *slice) {
    struct axis range = plot->axis;
    struct axis axis = plot->axis;
    for (size_t i = 0; i < slice->columns * slice->rows; i++)
        axis_include(&range, slice->means[i]);
    axis.log = range.low > 0 && range.high > 200 * range.low;
    axis.from_zero = range.low < range.high / 2;
    return axis;
}

static struct axis make_categorical_axis(const struct factor *factor, struct short_string *label) {
    *label = get_setting_title(factor->id);
    return (struct axis){label->text, .names = factor->labels, .name_count = factor->count};
}

static void draw_curves(const struct grid_plot *plot, const struct slice *slice,
                        struct series *series) {
    const bool draws_lines = slice->x_factor->is_numeric && slice->columns > 2;
    struct short_string label;
    const struct short_string legend = slice->series_factor
                                           ? get_setting_title(slice->series_factor->id)
                                           : (struct short_string){""};
    for (size_t row = 0, offset = 0; row < slice->rows; row++, offset += slice->columns)
        series[row] =
            (struct series){slice->series_factor ? slice->series_factor->labels[row] : nullptr,
                            slice->columns,
                            draws_lines ? slice->x_factor->numbers : nullptr,
                            slice->means + offset,
                            slice->lows + offset,
                            slice->highs + offset};
    const struct chart chart = {
        buffer_string(&slice->title),
        (draws_lines ? make_factor_axis : make_categorical_axis)(slice->x_factor, &label),
        draws_lines ? make_value_axis(plot, slice) : plot->axis,
        legend.text,
        series,
        slice->rows,
        slice->series_factor && slice->series_factor->is_numeric,
        buffer_string(&slice->subtitle)};
    (draws_lines ? draw_line_chart : draw_bar_chart)(
        document_add_figure(plot->document, plot->name, chart.title), &chart);
}

static bool draw_panel(const struct grid_plot *plot, uint32_t anchor, struct error *error) {
    struct slice slice;
    struct series *series = nullptr;
    const bool ok = slice_init(&slice, plot, anchor, error) &&
                    (ARRAY_NEW(series, slice.rows) || fail_memory(error));
    if (ok)
        draw_curves(plot, &slice, series);
    free(series);
    slice_destroy(&slice);
    return ok;
}

bool draw_grid_curves(const struct grid_plot *plot, bool panels, struct error *error) {
    const struct result_grid *grid = plot->grid;
    const struct factor *x_factor = result_grid_find_widest_factor(grid, nullptr);
    const struct factor *series_factor = result_grid_find_widest_factor(grid, x_factor);
    if (!x_factor)
        return true;
    if (!panels || !series_factor ||
        grid->count > MAX_PANELS * x_factor->count * series_factor->count)
        return draw_panel(plot, plot->anchor, error);
    struct grid_plot common_scale = *plot; /* one scale for all panels */
    for (uint32_t config = 0; config < grid->count; config++)
        axis_include(&common_scale.axis, plot->values[config].mean);
    for (uint32_t config = 0; config < grid->count; config++)
        if (x_factor->levels[config] == 0 && series_factor->levels[config] == 0 &&
            !draw_panel(&common_scale, config, error))
            return false;
    return true;
}

bool draw_grid_heat_map(const struct grid_plot *plot, struct error *error) {
    if (plot->grid->factor_count < 2)
        return true;
    struct slice slice;
    struct short_string labels[2];
    const bool ok = slice_init(&slice, plot, plot->anchor, error);
    if (ok && slice.rows > 2 && slice.rows * slice.columns >= MIN_TILES) {
        const struct heat_map map = {buffer_string(&slice.title),
                                     make_categorical_axis(slice.x_factor, &labels[0]),
                                     make_categorical_axis(slice.series_factor, &labels[1]),
                                     make_value_axis(plot, &slice),
                                     slice.means,
                                     buffer_string(&slice.subtitle)};
        draw_heat_map(document_add_figure(plot->document, "heat-map", map.title), &map);
    }
    slice_destroy(&slice);
    return ok;
}
