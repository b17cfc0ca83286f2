# Made-up records for the tests of the commands that read them.
# shellcheck shell=bash

# record [EDIT]: prints a record of four timed cases, changed by the jq filter EDIT.
record() {
    jq -n '
        def slow($name; $factor):
            (.benchmarks[] | select(.name == $name) | .samples[], .real_time, .phases.solve) *= $factor;
        def drop($name): del((.benchmarks[], .checks[]) | select(.name == $name));
        def status($name; $status; $reason):
            drop($name) | .checks += [{name: $name, status: $status, reason: $reason}];
        [["tuned", "a", 1], ["vendor", "a", 4], ["tuned", "b", 10], ["vendor", "b", 25]]
        | map({name: "qr/\(.[0])/f64/\(.[1])", time: .[2]})
        | {context: {plumbline_format: 1, date: "2026-01-01T00:00:00Z", commit: "c0",
                     device: {name: "card"}, libraries: {driver: "1"}},
           benchmarks: map({name, run_type: "iteration", time_unit: "ms", real_time: .time,
                            phases: {values: 0, solve: .time},
                            samples: [.time * (1 + range(-10; 11) / 2000)]}),
           checks: map({name, status: "pass", size: (100 * .time), condition: 1e4,
                        metrics: {residual: {value: 3, limit: 30}}})}
        | '"${1:-.}"
}
