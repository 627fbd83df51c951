# A Prometheus for one instance on the same host. List every instance under targets.
global:
  scrape_interval: 15s
  evaluation_interval: 30s

rule_files:
  - rules.yml

scrape_configs:
  - job_name: zhangfang # one for each installation; ZhangfangDown expects it to begin with zhangfang
    authorization:
      credentials_file: zhangfang.key # beside this file: zhangfang key create shop --scope metrics >zhangfang.key
    static_configs:
      - targets: ["127.0.0.1:8420"]
