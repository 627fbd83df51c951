# promtool test rules rules_test.yml
# Each rule is checked once while it must be quiet, and once when it must fire.
rule_files:
  - rules.yml

tests:
  - interval: 1m
    input_series:
      - {series: 'up{job="zhangfang",instance="a"}', values: 1x5 0x10}
      - {series: 'up{job="zhangfang",instance="b"}', values: 1x15}
    alert_rule_test:
      - {alertname: ZhangfangDown, eval_time: 7m}
      - alertname: ZhangfangDown
        eval_time: 9m
        exp_alerts:
          - exp_labels: {job: zhangfang, severity: critical, instance: a}
            exp_annotations: {summary: "a does not answer."}

  - interval: 1m
    input_series:
      - {series: 'zhangfang_figures_unreadable{job="zhangfang",instance="a"}', values: 0x5 3x10}
    alert_rule_test:
      - {alertname: ZhangfangMetricsUnreadable, eval_time: 10m}
      - alertname: ZhangfangMetricsUnreadable
        eval_time: 12m
        exp_alerts:
          - exp_labels: {job: zhangfang, severity: critical, instance: a}
            exp_annotations: {summary: "a cannot read some metrics from the database, so the rules on them are blind."}

  - interval: 1m
    input_series:
      - {series: 'zhangfang_http_requests_total{job="zhangfang",instance="a",status="201"}', values: 0+1000x30}
      - {series: 'zhangfang_http_requests_total{job="zhangfang",instance="a",status="422"}', values: 0+500x30}
      - {series: 'zhangfang_http_requests_total{job="zhangfang",instance="a",status="503"}', values: 0+5x15 175+100x14}
    alert_rule_test:
      - {alertname: ZhangfangServerErrors, eval_time: 15m}
      - alertname: ZhangfangServerErrors
        eval_time: 25m
        exp_alerts:
          - exp_labels: {job: zhangfang, severity: critical}
            exp_annotations: {summary: "More than 1% of requests fail with a 5xx."}

  - interval: 1m
    input_series:
      - {series: 'zhangfang_http_request_duration_seconds_bucket{job="zhangfang",instance="a",route="POST /v1/transactions",le="1"}', values: 0+100x10 1090+90x19}
      - {series: 'zhangfang_http_request_duration_seconds_bucket{job="zhangfang",instance="a",route="POST /v1/transactions",le="2.5"}', values: 0+100x30}
      - {series: 'zhangfang_http_request_duration_seconds_bucket{job="zhangfang",instance="a",route="POST /v1/transactions",le="+Inf"}', values: 0+100x30}
      - {series: 'zhangfang_http_request_duration_seconds_bucket{job="zhangfang",instance="a",route="POST /v1/jobs/{name}/run",le="1"}', values: 0+100x10 1090+90x19}
      - {series: 'zhangfang_http_request_duration_seconds_bucket{job="zhangfang",instance="a",route="POST /v1/jobs/{name}/run",le="2.5"}', values: 0+100x30}
      - {series: 'zhangfang_http_request_duration_seconds_bucket{job="zhangfang",instance="a",route="POST /v1/jobs/{name}/run",le="+Inf"}', values: 0+100x30}
    alert_rule_test:
      - {alertname: ZhangfangSlowRequests, eval_time: 15m}
      - alertname: ZhangfangSlowRequests
        eval_time: 25m
        exp_alerts:
          - exp_labels: {job: zhangfang, severity: warning, route: POST /v1/transactions}
            exp_annotations: {summary: "One in a hundred calls of POST /v1/transactions takes more than a second."}

  - interval: 1m
    input_series:
      - {series: 'zhangfang_commit_duration_seconds_bucket{job="zhangfang",instance="a",le="0.5"}', values: 0+100x10 1090+90x19}
      - {series: 'zhangfang_commit_duration_seconds_bucket{job="zhangfang",instance="a",le="1"}', values: 0+100x30}
      - {series: 'zhangfang_commit_duration_seconds_bucket{job="zhangfang",instance="a",le="+Inf"}', values: 0+100x30}
    alert_rule_test:
      - {alertname: ZhangfangSlowCommits, eval_time: 15m}
      - alertname: ZhangfangSlowCommits
        eval_time: 25m
        exp_alerts:
          - exp_labels: {job: zhangfang, severity: warning, instance: a}
            exp_annotations: {summary: "One in a hundred commits of a takes more than half a second. Look at the database's disk and locks."}

  - interval: 1m
    input_series:
      - {series: 'zhangfang_job_age_seconds{job="zhangfang",instance="a",name="payout"}', values: 0+60x60}
      - {series: 'zhangfang_job_interval_seconds{job="zhangfang",instance="a",name="payout"}', values: 300x60}
      - {series: 'zhangfang_job_age_seconds{job="zhangfang",instance="a",name="settle"}', values: 0+60x60}
      - {series: 'zhangfang_job_interval_seconds{job="zhangfang",instance="a",name="settle"}', values: 3600x60}
    alert_rule_test:
      - {alertname: ZhangfangJobLate, eval_time: 44m}
      - alertname: ZhangfangJobLate
        eval_time: 50m
        exp_alerts:
          - exp_labels: {job: zhangfang, severity: critical, name: payout}
            exp_annotations: {summary: "The job payout is overdue."}

  - interval: 1m
    input_series:
      - {series: 'zhangfang_job_failing{job="zhangfang",instance="a",name="payout"}', values: 1x30}
      - {series: 'zhangfang_job_failing{job="zhangfang",instance="a",name="verify"}', values: 1x30}
    alert_rule_test:
      - {alertname: ZhangfangJobFailing, eval_time: 10m}
      - alertname: ZhangfangJobFailing
        eval_time: 20m
        exp_alerts:
          - exp_labels: {job: zhangfang, severity: warning, name: payout}
            exp_annotations: {summary: "The job payout fails. GET /v1/jobs/payout/runs says why."}

  - interval: 1m
    input_series:
      - {series: 'zhangfang_job_failing{job="zhangfang",instance="a",name="verify"}', values: 0x5 1x5}
      - {series: 'zhangfang_job_failing{job="zhangfang",instance="a",name="payout"}', values: 1x10}
    alert_rule_test:
      - {alertname: ZhangfangVerifyFailed, eval_time: 5m}
      - alertname: ZhangfangVerifyFailed
        eval_time: 7m
        exp_alerts:
          - exp_labels: {job: zhangfang, severity: critical}
            exp_annotations: {summary: "The books are not whole, or could not be checked. Run zhangfang verify."}

  - interval: 1m
    input_series:
      - {series: 'zhangfang_discrepancies_open{job="zhangfang",instance="a",kind="local_only"}', values: 2x70}
      - {series: 'zhangfang_discrepancies_open{job="zhangfang",instance="b",kind="local_only"}', values: 2x70}
      - {series: 'zhangfang_discrepancies_open{job="zhangfang",instance="a",kind="duplicate"}', values: 0x70}
    alert_rule_test:
      - {alertname: ZhangfangDiscrepanciesOpen, eval_time: 55m}
      - alertname: ZhangfangDiscrepanciesOpen
        eval_time: 65m
        exp_alerts:
          - exp_labels: {job: zhangfang, severity: warning, kind: local_only}
            exp_annotations: {summary: "Open discrepancies of kind local_only: 2."}

  - interval: 1m
    input_series:
      - {series: 'zhangfang_stuck_records{job="zhangfang",instance="a",type="refund"}', values: 3x20}
      - {series: 'zhangfang_stuck_records{job="zhangfang",instance="a",type="payment"}', values: 1x5 0x15}
    alert_rule_test:
      - {alertname: ZhangfangRecordsStuck, eval_time: 10m}
      - alertname: ZhangfangRecordsStuck
        eval_time: 20m
        exp_alerts:
          - exp_labels: {job: zhangfang, severity: warning, type: refund}
            exp_annotations: {summary: "Stuck records of type refund: 3."}

  - interval: 1m
    input_series:
      - {series: 'zhangfang_oldest_debt_age_seconds{job="zhangfang",instance="a"}', values: 2591700+60x10}
    alert_rule_test:
      - {alertname: ZhangfangDebtOverdue, eval_time: 5m}
      - alertname: ZhangfangDebtOverdue
        eval_time: 7m
        exp_alerts:
          - exp_labels: {job: zhangfang, severity: info}
            exp_annotations: {summary: "A debt has been open for more than 30 days. Collect it or write it off."}

  - interval: 1m
    input_series:
      - {series: 'zhangfang_payments_succeeded_total{job="zhangfang",instance="a",via="query"}', values: 0+1x30 40+10x29}
      - {series: 'zhangfang_payments_succeeded_total{job="zhangfang",instance="a",via="callback"}', values: 0+10x30 300x29}
    alert_rule_test:
      - {alertname: ZhangfangCallbacksLost, eval_time: 30m}
      - alertname: ZhangfangCallbacksLost
        eval_time: 55m
        exp_alerts:
          - exp_labels: {job: zhangfang, severity: warning}
            exp_annotations: {summary: "More than a fifth of payments are found only by querying. Check that the channels can reach public_url."}

  - interval: 1m
    input_series:
      - {series: 'zhangfang_callbacks_total{job="zhangfang",instance="a",outcome="duplicate"}', values: 0+1x30 60+30x29}
      - {series: 'zhangfang_callbacks_total{job="zhangfang",instance="a",outcome="applied"}', values: 0+10x60}
    alert_rule_test:
      - {alertname: ZhangfangCallbacksRepeated, eval_time: 30m}
      - alertname: ZhangfangCallbacksRepeated
        eval_time: 55m
        exp_alerts:
          - exp_labels: {job: zhangfang, severity: warning}
            exp_annotations: {summary: "The channels keep repeating callbacks, so our answers are slow or do not reach them. No money is booked twice."}

  - interval: 1m
    input_series:
      - {series: 'zhangfang_alerts_undelivered{job="zhangfang",instance="a",destination="finance"}', values: 4x20}
      - {series: 'zhangfang_alerts_undelivered{job="zhangfang",instance="a",destination="pager"}', values: 9 0x19}
    alert_rule_test:
      - {alertname: ZhangfangAlertsUndelivered, eval_time: 10m}
      - alertname: ZhangfangAlertsUndelivered
        eval_time: 20m
        exp_alerts:
          - exp_labels: {job: zhangfang, severity: critical, destination: finance}
            exp_annotations: {summary: "Alerts are not reaching finance. GET /v1/alerts/destinations says why."}

  - interval: 1m
    input_series:
      - {series: 'zhangfang_alerts_dropped_total{job="zhangfang",instance="a",destination="pager"}', values: 2x10 3x5}
    alert_rule_test:
      - {alertname: ZhangfangAlertsDropped, eval_time: 10m}
      - alertname: ZhangfangAlertsDropped
        eval_time: 12m
        exp_alerts:
          - exp_labels: {job: zhangfang, severity: warning, destination: pager}
            exp_annotations: {summary: "pager refused some alerts. Read them at GET /v1/alerts."}

  - interval: 1m
    input_series:
      - {series: 'zhangfang_alerts_raised_total{job="zhangfang",instance="a",kind="missing_rate"}', values: 0x10 1x40}
      - {series: 'zhangfang_rebates_failed{job="zhangfang",instance="a",type="settled"}', values: 2x50}
      - {series: 'zhangfang_rebate_poll_lag_seconds{job="zhangfang",instance="a",network="taobao"}', values: 6600+60x50}
      - {series: 'zhangfang_rebate_poll_lag_seconds{job="zhangfang",instance="a",network="jd"}', values: 120x50}
    alert_rule_test:
      - {alertname: ZhangfangRebateOrdersMissing, eval_time: 10m}
      - {alertname: ZhangfangRebatesFailed, eval_time: 10m}
      - {alertname: ZhangfangRebatePollingBehind, eval_time: 10m}
      - alertname: ZhangfangRebateOrdersMissing
        eval_time: 15m
        exp_alerts:
          - exp_labels: {job: zhangfang, severity: warning}
            exp_annotations: {summary: "The daily audit found more orders missing than missing_rate_bp allows. GET /v1/rebates/audits has the figures."}
      - alertname: ZhangfangRebatesFailed
        eval_time: 35m
        exp_alerts:
          - exp_labels: {job: zhangfang, severity: warning}
            exp_annotations: {summary: "Rebates that cannot be credited: 2. GET /v1/rebates?status=failed says why."}
      - alertname: ZhangfangRebatePollingBehind
        eval_time: 20m
        exp_alerts:
          - exp_labels: {job: zhangfang, severity: warning, network: taobao}
            exp_annotations: {summary: "The polling of taobao is more than two hours behind. GET /v1/rebates/cursors says why."}

  - interval: 1m
    input_series:
      - {series: 'zhangfang_webhook_deliveries_undelivered{job="zhangfang",instance="a",status="retrying"}', values: 3x40}
      - {series: 'zhangfang_webhook_deliveries_undelivered{job="zhangfang",instance="a",status="failed"}', values: 0x40}
    alert_rule_test:
      - {alertname: ZhangfangWebhookDeliveriesWaiting, eval_time: 25m}
      - alertname: ZhangfangWebhookDeliveriesWaiting
        eval_time: 35m
        exp_alerts:
          - exp_labels: {job: zhangfang, severity: warning, status: retrying}
            exp_annotations: {summary: "Webhooks have had retrying deliveries for half an hour. Their delivery logs say why."}
