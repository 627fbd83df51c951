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
    # Imports only point down the table in docs/architecture.md. Each rule keeps one row's packages from all the rows below it.
    depguard:
      rules:
        client:
          files: ["!$test", "**/client/**", "**/examples/**"]
          deny: [{ pkg: github.com/zhangfang-ledger/zhangfang/internal, desc: the client stands apart from the server }]
        programs:
          files: ["!$test", "**/internal/**", "!**/internal/{demo,simulation,clientgen}/**"]
          deny:
            - pkg: github.com/zhangfang-ledger/zhangfang/internal/demo
            - pkg: github.com/zhangfang-ledger/zhangfang/internal/simulation
            - pkg: github.com/zhangfang-ledger/zhangfang/internal/clientgen
        wiring:
          files: ["!$test", "**/internal/**", "!**/internal/{demo,simulation,clientgen,app}/**"]
          deny:
            - pkg: github.com/zhangfang-ledger/zhangfang/internal/app$
        surfaces:
          files: ["!$test", "**/internal/**", "!**/internal/{demo,simulation,clientgen,app,api,console,config,sandbox}/**"]
          deny:
            - pkg: github.com/zhangfang-ledger/zhangfang/internal/api
            - pkg: github.com/zhangfang-ledger/zhangfang/internal/console
            - pkg: github.com/zhangfang-ledger/zhangfang/internal/config
            - pkg: github.com/zhangfang-ledger/zhangfang/internal/sandbox
        accounting:
          files: ["!$test", "**/internal/**", "!**/internal/{demo,simulation,clientgen,app,api,console,config,sandbox,report,metrics,intake,closing,approval,recon}/**"]
          deny:
            - pkg: github.com/zhangfang-ledger/zhangfang/internal/report
            - pkg: github.com/zhangfang-ledger/zhangfang/internal/metrics
            - pkg: github.com/zhangfang-ledger/zhangfang/internal/intake
            - pkg: github.com/zhangfang-ledger/zhangfang/internal/closing
            - pkg: github.com/zhangfang-ledger/zhangfang/internal/approval
            - pkg: github.com/zhangfang-ledger/zhangfang/internal/recon
        business:
          files: ["!$test", "**/internal/**", "!**/internal/{demo,simulation,clientgen,app,api,console,config,sandbox,report,metrics,intake,closing,approval,recon,groupbuy,rebate,commission}/**"]
          deny:
            - pkg: github.com/zhangfang-ledger/zhangfang/internal/groupbuy
            - pkg: github.com/zhangfang-ledger/zhangfang/internal/rebate
            - pkg: github.com/zhangfang-ledger/zhangfang/internal/commission
        cashiers:
          files: ["!$test", "**/internal/**", "!**/internal/{demo,simulation,clientgen,app,api,console,config,sandbox,report,metrics,intake,closing,approval,recon,groupbuy,rebate,commission,payment,wallet,recovery}/**"]
          deny:
            - pkg: github.com/zhangfang-ledger/zhangfang/internal/payment
            - pkg: github.com/zhangfang-ledger/zhangfang/internal/wallet
            - pkg: github.com/zhangfang-ledger/zhangfang/internal/recovery
        support:
          files: ["!$test", "**/internal/**", "!**/internal/{demo,simulation,clientgen,app,api,console,config,sandbox,report,metrics,intake,closing,approval,recon,groupbuy,rebate,commission,payment,wallet,recovery,fee,risk,rule,owner,user,debt,leader,alert,discrepancy,event,auth,audit,secret,job}/**"]
          deny:
            - pkg: github.com/zhangfang-ledger/zhangfang/internal/fee
            - pkg: github.com/zhangfang-ledger/zhangfang/internal/risk
            - pkg: github.com/zhangfang-ledger/zhangfang/internal/rule
            - pkg: github.com/zhangfang-ledger/zhangfang/internal/owner
            - pkg: github.com/zhangfang-ledger/zhangfang/internal/user
            - pkg: github.com/zhangfang-ledger/zhangfang/internal/debt
            - pkg: github.com/zhangfang-ledger/zhangfang/internal/leader
            - pkg: github.com/zhangfang-ledger/zhangfang/internal/alert
            - pkg: github.com/zhangfang-ledger/zhangfang/internal/discrepancy
            - pkg: github.com/zhangfang-ledger/zhangfang/internal/event
            - pkg: github.com/zhangfang-ledger/zhangfang/internal/auth
            - pkg: github.com/zhangfang-ledger/zhangfang/internal/audit
            - pkg: github.com/zhangfang-ledger/zhangfang/internal/job
            - pkg: github.com/zhangfang-ledger/zhangfang/internal/secret
        ledger:
          files: ["!$test", "**/internal/**", "!**/internal/{demo,simulation,clientgen,app,api,console,config,sandbox,report,metrics,intake,closing,approval,recon,groupbuy,rebate,commission,payment,wallet,recovery,fee,risk,rule,owner,user,debt,leader,alert,discrepancy,event,auth,audit,secret,job,ledger,directory}/**"]
          deny:
            - pkg: github.com/zhangfang-ledger/zhangfang/internal/ledger
            - pkg: github.com/zhangfang-ledger/zhangfang/internal/directory
        channels:
          files: ["!$test", "**/internal/**", "!**/internal/{demo,simulation,clientgen,app,api,console,config,sandbox,report,metrics,intake,closing,approval,recon,groupbuy,rebate,commission,payment,wallet,recovery,fee,risk,rule,owner,user,debt,leader,alert,discrepancy,event,auth,audit,secret,job,ledger,directory,channel}/**"]
          deny:
            - pkg: github.com/zhangfang-ledger/zhangfang/internal/channel
        stand-ins:
          files: ["!$test", "!**/internal/{demo,app,sandbox}/**"]
          deny: [{ pkg: github.com/zhangfang-ledger/zhangfang/internal/sandbox, desc: only the wiring knows of the stand-ins }]
        independent-stand-ins:
          files: ["!$test", "**/internal/sandbox/**"]
          deny:
            - { pkg: github.com/zhangfang-ledger/zhangfang/internal/channel/wechat, desc: a mistake that both shared would agree with itself }
            - { pkg: github.com/zhangfang-ledger/zhangfang/internal/channel/alipay, desc: a mistake that both shared would agree with itself }
            - { pkg: github.com/zhangfang-ledger/zhangfang/internal/channel/bill, desc: a mistake that both shared would agree with itself }
            - { pkg: github.com/zhangfang-ledger/zhangfang/internal/rebate/taobao, desc: a mistake that both shared would agree with itself }
            - { pkg: github.com/zhangfang-ledger/zhangfang/internal/rebate/jd, desc: a mistake that both shared would agree with itself }
        no-sql:
          files: ["!$test", "**/internal/channel/**"]
          deny: [{ pkg: github.com/zhangfang-ledger/zhangfang/internal/db, desc: channels hold no SQL }]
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
