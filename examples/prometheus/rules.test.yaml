rule_files: [rules.yaml]
tests:
  - interval: 1m
    input_series:
      - { series: 'cronledger_redis_up{instance="a"}', values: '1x10 0x10' }
      - { series: 'cronledger_schedules_overdue{instance="a"}', values: '0x10 3x10' }
      - { series: 'cronledger_queue_unserved{instance="a",queue="mail"}', values: '0x10 2x10' }
      - { series: 'cronledger_queue_age_seconds{instance="a",queue="mail"}', values: '0x10 700x10' }
      - { series: 'cronledger_failing{instance="a"}', values: '0x10 1x10' }
      - { series: 'cronledger_redis_full{instance="a"}', values: '0x10 1x10' }
      - { series: 'cronledger_damage{instance="a"}', values: '0x10 4x10' }
    promql_expr_test:
      - { expr: 'count(ALERTS)', eval_time: 10m, exp_samples: [] }
      - expr: 'count(ALERTS{alertstate="firing"})'
        eval_time: 20m
        exp_samples: [{ labels: '{}', value: 7 }]
  # A pause is not a slow queue, and is reported once it may have been forgotten.
  - interval: 1m
    input_series:
      - { series: 'cronledger_redis_up{instance="a"}', values: '1x1500' }
      - { series: 'cronledger_queue_paused{instance="a",queue="mail"}', values: '1x1500' }
      - { series: 'cronledger_queue_age_seconds{instance="a",queue="mail"}', values: '0+60x1500' }
      - { series: 'cronledger_queue_paused_groups{instance="a",queue="sync"}', values: '2x1500' }
    promql_expr_test:
      - { expr: 'count(ALERTS{alertstate="firing"})', eval_time: 50m, exp_samples: [] }
      - expr: 'count by (alertname) (ALERTS{alertstate="firing"})'
        eval_time: 25h
        exp_samples:
          - { labels: '{alertname="CronledgerQueuePaused"}', value: 1 }
          - { labels: '{alertname="CronledgerGroupsPaused"}', value: 1 }
