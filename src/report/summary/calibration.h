/* The output of `plan calibrate`, and what other summaries and reports say of a calibration. */
#ifndef PLAN_REPORT_SUMMARY_CALIBRATION_H
#define PLAN_REPORT_SUMMARY_CALIBRATION_H

#include "report/document/document.h"
#include "store/calibration_record.h"

#define LABEL_CALIBRATION "Calibrated"

/* Adds the group "Calibrated", with the parameters and the held-out error, if `calibration` exists.
 */
void write_calibration_note(struct document *document, const struct calibration *calibration);

/* Whether the held-out replay has shorter waits than the log. */
bool is_replay_optimistic(const struct calibration *calibration);

/* Appends the held-out error to the verdict, which must be the first block of `document`. Unless
 * `has_range`, a poor fit also gets advice on how to obtain the other end of the range. */
void append_held_out_error(struct document *document, const struct calibration *calibration,
                           bool has_range);

/* Adds sentences on the limits of `calibration` to the group of caveats. */
void write_calibration_caveats(struct document *document, const struct calibration *calibration);

/* Whether row `row` of calibration->waits has `sample` and `dimension`. */
bool is_wait_row_selected(const struct calibration *calibration, size_t row, const char *sample,
                          const char *dimension);

/* Adds a table of the recorded and replayed waits of both samples by `dimension`. */
void write_wait_table(struct document *document, const struct calibration *calibration,
                      const char *dimension);

/* Adds the verdict and the evidence of `plan calibrate`. */
void write_calibration_summary(struct document *document, const struct calibration *calibration);

/* Appends the row of `calibrations` as a JSON object, with the rows of `calibration_waits` as its
 * member "waits". */
void write_calibration_json(struct buffer *out, const struct calibration *calibration);

/* Whether the fit used the peak allocation, because nothing describes the machine. */
bool is_fitted_to_peak(const struct calibration *calibration);

#endif
