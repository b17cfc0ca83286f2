# One point for each run, and in a second series the levels that were found. Here x_label names y.
unset logscale
unset key
unset xlabel
set ylabel x_label
set xtics time
span = x_high - x_low
set format x (span > 200 * 86400 ? "%b\n%Y" : span > 2 * 86400 ? "%d\n%b" : "%H:%M") timedate
set xrange [x_low - span / 50 - 1:x_high + span / 50 + 1]
margin = (y_high - y_low) / 20 + y_low / 200
set yrange [y_low - margin:y_high + margin]
plot $points index 0 with points linestyle 1 pointsize 0.4, \
     for [i=2:series] $points index 1 with lines linestyle 2 linewidth 2
