# Every instance reports the same for what is in the database, so those metrics are joined with max, never with sum.
groups:
  - name: zhangfang-service
    rules:
      - alert: ZhangfangDown
        expr: up{job=~"zhangfang.*"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} does not answer."
      - alert: ZhangfangMetricsUnreadable
        expr: zhangfang_figures_unreadable > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot read some metrics from the database, so the rules on them are blind."
      - alert: ZhangfangServerErrors
        expr: |
          sum by (job) (rate(zhangfang_http_requests_total{status=~"5.."}[5m]))
            / sum by (job) (rate(zhangfang_http_requests_total[5m])) > 0.01
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "More than 1% of requests fail with a 5xx."
      - alert: ZhangfangSlowRequests
        expr: |
          histogram_quantile(0.99, sum by (job, route, le) (
            rate(zhangfang_http_request_duration_seconds_bucket{route=~"POST /v1/(transactions|holds|orders)"}[5m]))) > 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "One in a hundred calls of {{ $labels.route }} takes more than a second."
      - alert: ZhangfangSlowCommits
        expr: histogram_quantile(0.99, sum by (job, instance, le) (rate(zhangfang_commit_duration_seconds_bucket[5m]))) > 0.5
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "One in a hundred commits of {{ $labels.instance }} takes more than half a second. Look at the database's disk and locks."

  - name: zhangfang-jobs
    rules:
      - alert: ZhangfangJobLate
        expr: min by (job, name) (zhangfang_job_age_seconds) > 2 * max by (job, name) (zhangfang_job_interval_seconds) + 1800
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "The job {{ $labels.name }} is overdue."
      - alert: ZhangfangJobFailing
        expr: max by (job, name) (zhangfang_job_failing{name!="verify"}) == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The job {{ $labels.name }} fails. GET /v1/jobs/{{ $labels.name }}/runs says why."

  - name: zhangfang-books
    rules:
      - alert: ZhangfangVerifyFailed
        expr: max by (job) (zhangfang_job_failing{name="verify"}) == 1
        labels: {severity: critical}
        annotations:
          summary: "The books are not whole, or could not be checked. Run zhangfang verify."
      - alert: ZhangfangDiscrepanciesOpen
        expr: max by (job, kind) (zhangfang_discrepancies_open) > 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "Open discrepancies of kind {{ $labels.kind }}: {{ $value }}."
      - alert: ZhangfangRecordsStuck
        expr: max by (job, type) (zhangfang_stuck_records) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Stuck records of type {{ $labels.type }}: {{ $value }}."
      - alert: ZhangfangDebtOverdue
        expr: max by (job) (zhangfang_oldest_debt_age_seconds) > 30 * 86400
        labels: {severity: info}
        annotations:
          summary: "A debt has been open for more than 30 days. Collect it or write it off."

  - name: zhangfang-channels
    rules:
      - alert: ZhangfangCallbacksLost
        expr: |
          max by (job) (increase(zhangfang_payments_succeeded_total{via="query"}[30m])) > 5
            and max by (job) (increase(zhangfang_payments_succeeded_total{via="query"}[30m]))
              > max by (job) (increase(zhangfang_payments_succeeded_total{via="callback"}[30m])) / 4
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "More than a fifth of payments are found only by querying. Check that the channels can reach public_url."
      - alert: ZhangfangCallbacksRepeated
        expr: |
          max by (job) (increase(zhangfang_callbacks_total{outcome="duplicate"}[30m])) > 20
            and max by (job) (increase(zhangfang_callbacks_total{outcome="duplicate"}[30m]))
              > max by (job) (increase(zhangfang_callbacks_total{outcome="applied"}[30m])) / 2
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The channels keep repeating callbacks, so our answers are slow or do not reach them. No money is booked twice."

  - name: zhangfang-events
    rules:
      - alert: ZhangfangWebhookDeliveriesWaiting
        expr: max by (job, status) (zhangfang_webhook_deliveries_undelivered) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "Webhooks have had {{ $labels.status }} deliveries for half an hour. Their delivery logs say why."

  - name: zhangfang-alerts
    rules:
      - alert: ZhangfangAlertsUndelivered
        expr: max by (job, destination) (zhangfang_alerts_undelivered) > 0
        for: 15m
        labels: {severity: critical}
        annotations:
          summary: "Alerts are not reaching {{ $labels.destination }}. GET /v1/alerts/destinations says why."
      - alert: ZhangfangAlertsDropped
        expr: max by (job, destination) (increase(zhangfang_alerts_dropped_total[1h])) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.destination }} refused some alerts. Read them at GET /v1/alerts."

  - name: zhangfang-rebates
    rules:
      - alert: ZhangfangRebateOrdersMissing
        expr: max by (job) (increase(zhangfang_alerts_raised_total{kind="missing_rate"}[1h])) > 0
        labels: {severity: warning}
        annotations:
          summary: "The daily audit found more orders missing than missing_rate_bp allows. GET /v1/rebates/audits has the figures."
      - alert: ZhangfangRebatesFailed
        expr: max by (job) (zhangfang_rebates_failed{type="settled"}) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "Rebates that cannot be credited: {{ $value }}. GET /v1/rebates?status=failed says why."
      - alert: ZhangfangRebatePollingBehind
        expr: max by (job, network) (zhangfang_rebate_poll_lag_seconds) > 2 * 3600
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The polling of {{ $labels.network }} is more than two hours behind. GET /v1/rebates/cursors says why."
