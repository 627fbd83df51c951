version: "2"

run:
  allow-parallel-runners: true

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - exhaustive
    - gocritic
    - misspell
    - nilerr
    - nolintlint
    - revive
    - rowserrcheck
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
  settings:
    # Imports stay level or point down the tree in docs/architecture.md: no folder is imported by those below it.
    depguard:
      rules:
        client:
          files: ["!$test", "**/client/**", "**/examples/**"]
          deny: [{ pkg: github.com/zhangfang-ledger/zhangfang/internal, desc: the client stands apart from the server }]
        app: { files: ["!$test", "**/internal/{sandbox,web,accounting,trade,funds,ops,ledger,channel,base}/**"], deny: [pkg: github.com/zhangfang-ledger/zhangfang/internal/app] }
        sandbox: { files: ["!$test", "**/internal/{web,accounting,trade,funds,ops,ledger,channel,base}/**"], deny: [pkg: github.com/zhangfang-ledger/zhangfang/internal/sandbox] }
        web: { files: ["!$test", "**/internal/{accounting,trade,funds,ops,ledger,channel,base}/**"], deny: [pkg: github.com/zhangfang-ledger/zhangfang/internal/web] }
        accounting: { files: ["!$test", "**/internal/{trade,funds,ops,ledger,channel,base}/**"], deny: [pkg: github.com/zhangfang-ledger/zhangfang/internal/accounting] }
        trade: { files: ["!$test", "**/internal/{funds,ops,ledger,channel,base}/**"], deny: [pkg: github.com/zhangfang-ledger/zhangfang/internal/trade] }
        funds: { files: ["!$test", "**/internal/{ops,ledger,channel,base}/**"], deny: [pkg: github.com/zhangfang-ledger/zhangfang/internal/funds] }
        ops: { files: ["!$test", "**/internal/{ledger,channel,base}/**"], deny: [pkg: github.com/zhangfang-ledger/zhangfang/internal/ops] }
        ledger: { files: ["!$test", "**/internal/{channel,base}/**"], deny: [pkg: github.com/zhangfang-ledger/zhangfang/internal/ledger] }
        channel: { files: ["!$test", "**/internal/base/**"], deny: [pkg: github.com/zhangfang-ledger/zhangfang/internal/channel] }
        independent-stand-ins:
          files: ["!$test", "**/internal/sandbox/**"]
          deny:
            - { pkg: github.com/zhangfang-ledger/zhangfang/internal/channel/wechat, desc: a mistake that both shared would agree with itself }
            - { pkg: github.com/zhangfang-ledger/zhangfang/internal/channel/alipay, desc: a mistake that both shared would agree with itself }
            - { pkg: github.com/zhangfang-ledger/zhangfang/internal/channel/bill, desc: a mistake that both shared would agree with itself }
            - { pkg: github.com/zhangfang-ledger/zhangfang/internal/trade/rebate/taobao, desc: a mistake that both shared would agree with itself }
            - { pkg: github.com/zhangfang-ledger/zhangfang/internal/trade/rebate/jd, desc: a mistake that both shared would agree with itself }
        no-sql:
          files: ["!$test", "**/internal/channel/**"]
          deny: [{ pkg: github.com/zhangfang-ledger/zhangfang/internal/base/db, desc: channels hold no SQL }]
    exhaustive:
      default-signifies-exhaustive: true
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets:
      - std-error-handling

formatters:
  enable:
    - gofmt
    - goimports
  settings:
    goimports:
      local-prefixes:
        - github.com/zhangfang-ledger/zhangfang

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
