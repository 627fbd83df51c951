version: 2
project_name: zhangfang

builds:
  - main: ./cmd/zhangfang
    env: [CGO_ENABLED=0]
    flags: [-trimpath]
    ldflags: [-s -w]
    mod_timestamp: "{{ .CommitTimestamp }}"
    targets: [linux_amd64_v1, linux_arm64_v8.0, darwin_amd64_v1, darwin_arm64_v8.0, windows_amd64_v1]

archives:
  - wrap_in_directory: true
    format_overrides:
      - { goos: windows, formats: [zip] }
    files: [LICENSE, README*.md, zhangfang.example.toml, docs/*, deploy/**/*]

nfpms:
  - formats: [deb]
    description: Wallets, payments, commissions and reconciliation for marketplaces
    maintainer: The Zhangfang maintainers
    license: Apache-2.0
    section: web
    dependencies: [ca-certificates, passwd]
    contents:
      - { src: deploy/debian/zhangfang.service, dst: /usr/lib/systemd/system/zhangfang.service }
      - { src: deploy/debian/zhangfang.env, dst: /etc/zhangfang/zhangfang.env, type: config|noreplace, file_info: { mode: 0600 } }
      - { src: zhangfang.example.toml, dst: /usr/share/doc/zhangfang/zhangfang.example.toml }
      - { src: LICENSE, dst: /usr/share/doc/zhangfang/copyright }
      - { src: README*.md, dst: /usr/share/doc/zhangfang/ }
      - { src: docs, dst: /usr/share/doc/zhangfang/docs }
      - { src: deploy/prometheus, dst: /usr/share/doc/zhangfang/deploy/prometheus }
      - { src: deploy/grafana, dst: /usr/share/doc/zhangfang/deploy/grafana }
    scripts:
      postinstall: deploy/debian/postinst
      preremove: deploy/debian/prerm

changelog:
  disable: true

release:
  disable: true # it builds into dist/, and publishes nothing
