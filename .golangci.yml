version: "2"

formatters:
  enable: [gofmt]

linters:
  default: standard
  enable: [depguard, errorlint, gocritic, unconvert, unparam]
  exclusions:
    rules:
      # Tests may wire any packages together, and need not check that what they read was closed.
      - path: _test\.go
        linters: [depguard, unparam]
      - path: _test\.go
        text: Close. is not checked
  settings:
    staticcheck:
      checks: [all, -QF*]
    errorlint:
      errorf: false # an error is sometimes quoted on purpose, so that it no longer matches
    gocritic:
      disabled-checks: [appendAssign]
    # Imports run one way: see docs/architecture.md. Of our own packages, each may import only those listed.
    depguard:
      rules:
        power:
          files: ["**/power/**"]
          list-mode: lax
          deny: &ours [{pkg: github.com/joulegym/joulegym, desc: "imports run one way"}]
        internal:
          files: ["**/internal/**", "!**/cmd/**", "!**/env/**", "!**/policies/**", "!**/internal/survey/**"] # the survey is a program that uses all the rest
          list-mode: lax
          allow: [github.com/joulegym/joulegym/internal, github.com/joulegym/joulegym/power, github.com/joulegym/joulegym/env/workload$]
          deny: *ours
        env:
          files: ["**/env/**"]
          list-mode: lax
          allow: [github.com/joulegym/joulegym/internal, github.com/joulegym/joulegym/power, github.com/joulegym/joulegym/env]
          deny: *ours
        env-base:
          files: ["**/env/gpu/**", "**/env/internal/clock/**", "**/env/internal/index/**", "**/env/internal/numa/**", "**/env/ledger/**", "**/env/setup/**", "**/env/workload/**"]
          list-mode: lax
          allow: [github.com/joulegym/joulegym/internal, github.com/joulegym/joulegym/power, github.com/joulegym/joulegym/env/workload, github.com/joulegym/joulegym/env/gpu,
            github.com/joulegym/joulegym/env/internal/numa]
          deny: *ours
        env-grid:
          files: ["**/env/grid/**"]
          list-mode: lax
          allow: [github.com/joulegym/joulegym/internal, github.com/joulegym/joulegym/power, github.com/joulegym/joulegym/env/workload$, github.com/joulegym/joulegym/env/setup, github.com/joulegym/joulegym/env/ledger,
            github.com/joulegym/joulegym/env/gpu, github.com/joulegym/joulegym/env/internal/clock, github.com/joulegym/joulegym/env/internal/index, github.com/joulegym/joulegym/env/internal/numa]
          deny: *ours
        env-features:
          files: ["**/env/internal/**", "**/env/powering/**", "**/env/agent/**", "**/env/sites/**"]
          list-mode: lax
          deny:
            - {pkg: github.com/joulegym/joulegym/env$, desc: "only env knows of decisions and episodes"}
            - {pkg: github.com/joulegym/joulegym/env/features, desc: "feature sets are above env"}
        env-moves:
          files: ["**/env/internal/migration/**", "**/env/internal/network/**", "**/env/internal/wide/**"]
          list-mode: lax
          deny:
            - {pkg: github.com/joulegym/joulegym/env/internal/workflow, desc: "it is above this package"}
            - {pkg: github.com/joulegym/joulegym/env/internal/faults, desc: "it is above this package"}
        policies:
          files: ["**/policies/**"]
          list-mode: lax
          allow: [github.com/joulegym/joulegym/internal, github.com/joulegym/joulegym/power, github.com/joulegym/joulegym/env, github.com/joulegym/joulegym/policies,
            github.com/joulegym/joulegym/agents] # the registry holds the built-in agents too
          deny: *ours
        agents:
          files: ["**/agents/**"]
          list-mode: lax
          allow: [github.com/joulegym/joulegym/internal, github.com/joulegym/joulegym/power, github.com/joulegym/joulegym/env, github.com/joulegym/joulegym/agents]
          deny: *ours
        results:
          files: ["**/results/**"]
          list-mode: lax
          allow: [github.com/joulegym/joulegym/internal, github.com/joulegym/joulegym/env/record, github.com/joulegym/joulegym/results,
            github.com/joulegym/joulegym/python] # for the style of the pictures
          deny: *ours
        experiments:
          files: ["**/experiments/**"]
          list-mode: lax
          deny: [{pkg: github.com/joulegym/joulegym/cmd, desc: "imports run one way"}]
