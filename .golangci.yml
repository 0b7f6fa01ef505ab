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
          files: ["**/internal/**", "!**/cmd/**", "!**/policies/**", "!**/internal/survey/**"] # the survey is a program that uses all the rest
          list-mode: lax
          allow: [github.com/joulegym/joulegym/internal, github.com/joulegym/joulegym/power, github.com/joulegym/joulegym/env/workload$]
          deny: *ours
        env:
          files: ["**/env/**"]
          list-mode: lax
          allow: [github.com/joulegym/joulegym/internal, github.com/joulegym/joulegym/power, github.com/joulegym/joulegym/env]
          deny: *ours
        policies:
          files: ["**/policies/**"]
          list-mode: lax
          allow: [github.com/joulegym/joulegym/internal, github.com/joulegym/joulegym/power, github.com/joulegym/joulegym/env, github.com/joulegym/joulegym/policies]
          deny: *ours
        agents:
          files: ["**/agents/**"]
          list-mode: lax
          allow: [github.com/joulegym/joulegym/internal, github.com/joulegym/joulegym/power, github.com/joulegym/joulegym/env, github.com/joulegym/joulegym/agents]
          deny: *ours
        results:
          files: ["**/results/**"]
          list-mode: lax
          allow: [github.com/joulegym/joulegym/internal, github.com/joulegym/joulegym/env/record, github.com/joulegym/joulegym/results]
          deny: *ours
        experiments:
          files: ["**/experiments/**"]
          list-mode: lax
          deny: [{pkg: github.com/joulegym/joulegym/cmd, desc: "imports run one way"}]
