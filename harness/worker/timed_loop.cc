/* Runs a C function as a Google Benchmark with manual time. */
#include "harness/worker/timed_loop.h"

#include <benchmark/benchmark.h>

#include <vector>

namespace
{

// Hands the repetitions back instead of printing them.
class Collector : public benchmark::BenchmarkReporter
{
  public:
    std::vector<double> seconds;

    bool ReportContext(const Context & /*context*/) override
    {
        return true;
    }

    void ReportRuns(const std::vector<Run> &runs) override
    {
        for (const Run &run : runs)
            if (run.run_type == Run::RT_Iteration)
                seconds.push_back(run.real_accumulated_time);
    }
};

} // namespace

int pl_timed_loop(pl_timed_body *body, void *user, int count, double *seconds)
{
    // Counted here, since the library's way of reporting an error differs between its versions.
    int good = 0;
    bool failed = false;
    auto repetition = [&](benchmark::State &state) {
        while (state.KeepRunning()) {
            const double time = failed ? -1 : body(user);
            failed = !(time >= 0);
            good += failed ? 0 : 1;
            state.SetIterationTime(failed ? 0 : time);
        }
    };
    // One iteration a repetition: left to itself, the library would run a short body for seconds.
    // NOLINTNEXTLINE(clang-analyzer-cplusplus.NewDeleteLeaks): the registry owns the benchmark
    auto *batch = benchmark::RegisterBenchmark("case", repetition);
    batch->UseManualTime()->Iterations(1)->Repetitions(count)->ReportAggregatesOnly(false);
    Collector collector;
    benchmark::RunSpecifiedBenchmarks(&collector, "case");
    benchmark::ClearRegisteredBenchmarks();

    int stored = 0;
    for (; stored < good && stored < static_cast<int>(collector.seconds.size()); stored++)
        seconds[stored] = collector.seconds[stored];
    return stored;
}
