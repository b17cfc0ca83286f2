# The look of every figure. The program puts these in front:
#   $points          x and y, with one index for each series
#   $names, style[]  the name of each series, and which of the styles below it has
#   series           their number
#   parameter[]      two numbers for the script
#   x_low, x_high, y_low, y_high, x_label   the extent of the points, and what x is

set encoding utf8
set terminal svg size 440,350 dynamic font "sans-serif,14" noenhanced background "white"
set border 3 linecolor "#555555"
set tics nomirror out scale 0.6,0.3
set grid linetype 1 linecolor "#e8e8e8"
set key above left Left reverse horizontal samplen 1 width 1
set xlabel x_label

# Okabe and Ito's colours, which the colour-blind can tell apart. Each has its own shape too.
set style line 1 linecolor "#0072b2" pointtype 7 pointsize 0.75
set style line 2 linecolor "#d55e00" pointtype 4 pointsize 0.75 linewidth 1.5
set style line 3 linecolor "#e69f00" pointtype 8 pointsize 0.95 linewidth 2
set style line 4 linecolor "#009e73" pointtype 9 pointsize 0.85
set style line 5 linecolor "#000000" pointtype 2 pointsize 0.75 linewidth 1.2
set style line 6 linecolor "#cc79a7" pointtype 13 pointsize 0.8
set style line 7 linecolor "#56b4e9" pointtype 11 pointsize 0.85
set style line 8 linecolor "#777777" pointtype 6 pointsize 0.75 linewidth 1.5
set style line 9 linecolor "#555555" dashtype 2 linewidth 1.2 # a limit, or the line of no change

# Whole decades round the points, so that even one point has an axis with labels.
decade_below(value) = 10.0**floor(log10(value / 1.05))
decade_above(value) = 10.0**ceil(log10(value * 1.05))

set logscale xy
set format x "1e%L"
set format y "%g"
set xrange [decade_below(x_low):decade_above(x_high)]

draw_points = 'plot for [i=1:series] $points index i-1 with points linestyle style[i] title $names[i]'
