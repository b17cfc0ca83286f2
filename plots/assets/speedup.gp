# Speed-up over the baseline against size. Above the dashed line is faster than the baseline.
set ylabel "speed-up over the baseline"
low = y_low < 1 ? y_low : 1
high = y_high > 1 ? y_high : 1
if (high / low < 100) {
    set logscale y 2
    set yrange [2.0**floor(log(low / 1.05) / log(2)):2.0**ceil(log(high * 1.05) / log(2))]
} else {
    set yrange [decade_below(low):decade_above(high)]
}
set format y "%g×"
eval draw_points.', 1 linestyle 9 notitle'
