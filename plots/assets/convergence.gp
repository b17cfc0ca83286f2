# The cost above the lowest that any solver reached, against time. The lines are at 1% and 0.1%.
set ylabel "cost / lowest cost - 1"
set yrange [5e-7:decade_above(y_high > 0.1 ? y_high : 0.1)]
plot for [i=1:series] $points index i-1 with linespoints linestyle style[i] title $names[i], \
     0.01 linestyle 9 title "1%, 0.1%", 0.001 linestyle 9 notitle
