# Each case's worst measure as a share of its limit. Above the dashed line is a failure.
set ylabel "worst error / its limit"
set yrange [decade_below(y_low < 0.1 ? y_low : 0.1):decade_above(y_high > 1 ? y_high : 1)]
eval draw_points.', 1 linestyle 9 title "limit"'
