version: "2"

run:
  build-tags: [e2e]
  tests: true
  allow-parallel-runners: true

linters:
  default: standard
  enable: [bodyclose, errorlint, gocritic, misspell, nolintlint, revive, unparam]
  settings:
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    # Errors from Close and from printing have no useful handling.
    presets: [std-error-handling]

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/azscaler/azscaler]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
