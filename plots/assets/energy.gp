# The energy of one run against size.
set ylabel "energy (mJ)"
set yrange [decade_below(y_low):decade_above(y_high)]
eval draw_points
