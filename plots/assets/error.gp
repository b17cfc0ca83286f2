# Each case's worst measure as a share of its limit. Above the dashed line is a failure.
set ylabel "worst error / its limit"
set yrange [decade_below(y_low < 0.1 ? y_low : 0.1):decade_above(y_high > 1 ? y_high : 1)]
# Condition numbers span many decades, and their labels need room. Past 24, gnuplot makes it.
decades = log10(decade_above(x_high)) - log10(decade_below(x_low))
if (decades > 6.5 && decades < 24) {
    set xtics 10.0**ceil(decades / 6 - 0.01)
    unset mxtics # there would be one for each unit of that factor
}
eval draw_points.', 1 linestyle 9 title "limit"'
