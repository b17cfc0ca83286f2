# Draws docs/speedup.svg from a report's table:
#   plumbline report results/published/h100-bench.json --out /tmp/report
#   gnuplot -c docs/speedup.gp /tmp/report/results.csv > docs/speedup.svg
set terminal svg size 900,270 font "sans,12" background "white" noenhanced
set datafile separator comma
set datafile columnheaders
set logscale xy
set format x "%.0e"
set yrange [0.7:64]
set ytics ("1×" 1, "2×" 2, "4×" 4, "8×" 8, "16×" 16, "32×" 32, "64×" 64)
set grid lc rgb "#dddddd"
set arrow from graph 0, first 1 to graph 1, first 1 nohead dt 2
set key top left horizontal samplen 1 width -1
set lmargin 5
set rmargin 2.5
set style line 1 pt 7 ps 0.6 lc rgb "#0072b2"
set style line 2 pt 5 ps 0.6 lc rgb "#e69f00"
set style line 3 pt 9 ps 0.7 lc rgb "#009e73"

has(text) = strstrt(strcol("name"), text) > 0
gain(operation, wanted) = has(operation."/tuned/f64/") && wanted ? column("speedup") : NaN

set multiplot layout 1,4
set title "Cholesky"
set xlabel "unknowns"
set xtics 10, 10
plot ARG1 using "size":(gain("cholesky", has("1e4") && !has("rhs"))) ls 1 notitle

set title "Least squares"
set xlabel "entries"
set xtics 100, 1000
plot for [i = 1:2] ARG1 using "size":(gain("qr", has(word("1e4 1e10", i)) && !has("rhs"))) \
    ls i title "κ ".word("1e4 1e10", i)

set title "Sparse products"
plot for [i = 1:3] ARG1 using "size":(gain(word("spmv spmv-t normal", i), 1)) \
    ls i title word("Ax Aᵀx AᵀAx", i)

set title "Schur step"
set xlabel "observations"
set xtics 1e4, 100
plot ARG1 using "size":(gain("schur", !has("block-") && !has("jacobi"))) ls 1 notitle
unset multiplot
