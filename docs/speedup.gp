# Draws docs/speedup.svg from a report's table:
#   plumbline report results/published/h100-bench.json --out /tmp/report
#   gnuplot -c docs/speedup.gp /tmp/report/results.csv > docs/speedup.svg
set terminal svg size 900,270 font "sans,12" background "white" noenhanced
set datafile separator comma
set datafile columnheaders
set logscale xy
set format x "1e%T"
unset mxtics
unset mytics
set yrange [0.7:64]
set ytics ("1×" 1, "2×" 2, "4×" 4, "8×" 8, "16×" 16, "32×" 32, "64×" 64)
set grid lc rgb "#dddddd"
set arrow from graph 0, first 1 to graph 1, first 1 nohead dt 2
unset key
set lmargin 5
set rmargin 2.5
set style line 1 pt 7 ps 0.6 lc rgb "#0072b2"
set style line 2 pt 5 ps 0.6 lc rgb "#e69f00"
set style line 3 pt 9 ps 0.7 lc rgb "#009e73"

is_tuned(operation) = strstrt(strcol("name"), operation."/tuned/f64/") == 1
gain(operation, wanted) = is_tuned(operation) && wanted ? column("speedup") : NaN
is_hard(unused) = column("condition") > 1e8

set multiplot layout 1,4
set title "Cholesky"
set xlabel "unknowns"
set xtics 10
plot [10:1e5] ARG1 using "size":(gain("cholesky", 1)) ls 1 notitle

set title "Least squares"
set key top left vertical reverse Left samplen 1 box lc rgb "#999999"
set xlabel "entries"
set xtics 100
plot [1e2:1e9] ARG1 using "size":(gain("qr", !is_hard(0))) ls 1 title "κ 1e4", \
    "" using "size":(gain("qr", is_hard(0))) ls 2 title "κ 1e10"

set title "Sparse products"
plot [1e4:1e9] for [i = 1:3] ARG1 using "size":(gain(word("spmv spmv-t normal", i), 1)) \
    ls i title word("Ax Aᵀx AᵀAx", i)

set title "Schur step"
unset key
set xlabel "observations"
set xtics 10
plot [1e4:1e7] ARG1 using "size":(gain("schur", 1)) ls 1 notitle
unset multiplot
