# Arithmetic rate against intensity, under the device's limits where they were measured.
bandwidth = parameter[1]
peak = parameter[2]
roof(intensity) = intensity * bandwidth < peak ? intensity * bandwidth : peak
set ylabel "GFLOP/s"
top = roof(decade_above(x_high))
set yrange [decade_below(y_low):decade_above(y_high > top ? y_high : top)]
if (peak > 0) {
    eval draw_points.', roof(x) linestyle 9 title "limit"'
} else {
    eval draw_points
}
