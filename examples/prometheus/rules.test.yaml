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
