version: "2"

run:
  tests: true
  build-tags: [integration]

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - durationcheck
    - errorlint
    - gocheckcompilerdirectives
    - misspell
    - nilerr
    - nilnesserr
    - nolintlint
    - rowserrcheck
    - unconvert
    - usetesting
    - wastedassign
  settings:
    errcheck:
      # A failed write to a terminal has nowhere to be reported, and a buffered one fails again at Flush.
      exclude-functions:
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    rules:
      # This file is open only for reading, so Close has nothing to lose.
      - linters: [errcheck]
        path: ^exchange/segment\.go$
        source: defer file\.Close\(\)

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
