# Every process reports the same gauges, hence the max. `promtool test rules rules.test.yaml` checks these.
groups:
  - name: cronledger
    rules:
      - alert: CronledgerDown
        expr: absent(cronledger_redis_up == 1)
        for: 1m
        annotations:
          summary: No cronledger process is being scraped, or none can reach Redis.
      - alert: CronledgerSchedulesOverdue
        expr: max(cronledger_schedules_overdue) > 0
        for: 1m
        annotations:
          summary: '{{ $value }} schedules have ticks that no producer has reached.'
      - alert: CronledgerNoWorker
        expr: max by (queue) (cronledger_queue_unserved) > 0
        for: 2m
        annotations:
          summary: 'No live worker can take {{ $value }} runs on {{ $labels.queue }}.'
      - alert: CronledgerQueueSlow
        expr: max by (queue) (cronledger_queue_age_seconds unless cronledger_queue_paused > 0) > 600
        for: 5m
        annotations:
          summary: 'A run on {{ $labels.queue }} has waited for over ten minutes.'
      - alert: CronledgerQueuePaused
        expr: max by (queue) (cronledger_queue_paused) > 0
        for: 1h
        annotations:
          summary: '{{ $labels.queue }} has been paused for over an hour.'
      # Leave this one out if you pause groups for good, as for tenants who have stopped paying.
      - alert: CronledgerGroupsPaused
        expr: max by (queue) (cronledger_queue_paused_groups) > 0
        for: 1d
        annotations:
          summary: '{{ $labels.queue }} has had paused groups for a day; run "cronledger doctor".'
      - alert: CronledgerFailing
        expr: max(cronledger_failing) > 0
        annotations:
          summary: '{{ $value }} schedules or jobs have failed and not succeeded since.'
      - alert: CronledgerRedisFull
        expr: max(cronledger_redis_full) > 0
        annotations:
          summary: Redis is at maxmemory, and refuses new work.
      - alert: CronledgerDamaged
        expr: max(cronledger_damage) > 0
        annotations:
          summary: The ledger is damaged; run "cronledger doctor --repair".
