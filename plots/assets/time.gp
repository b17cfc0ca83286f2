# Median time against size.
set ylabel "time (ms)"
set yrange [decade_below(y_low):decade_above(y_high)]
eval draw_points
