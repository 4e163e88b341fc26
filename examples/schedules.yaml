# `npm start` runs this file with the handlers in handlers.ts.
schedules:
  greeting:
    every: 5s
    runOnStart: true
    job: greet
    payload: { name: world }

  # A command, which needs --allow-commands.
  clock:
    cron: '*/10 * * * * *'
    command: 'echo "this run is for $CRONLEDGER_SCHEDULED_AT"'

  # Fails on its first attempt, and succeeds on the retry a second later.
  flaky-sync:
    every: 15s
    job: sync
    backoff: { seconds: 1 }

  # Would hang for an hour, but is stopped at its deadline.
  stuck:
    every: 20s
    command: [sleep, 3600]
    activeDeadlineSeconds: 2

  # A small pipeline. Each digest waits for its extract, and makes a child for each tenant.
  # `npx cronledger explain digest` says where it is.
  extract:
    cron: '*/15 * * * * *'
    job: extract
  digest:
    cron: '*/15 * * * * *'
    job: digest
    after: [extract]

  weekly-report:
    cron: '45 14 * * TUE'
    timeZone: Europe/London
    job: greet
    payload: { name: ops }

  # The last business day of the month. `npx cronledger preview` shows where it falls.
  billing:
    cron: '0 18 L * *'
    except: [{ calendar: closed }]
    onExcluded: previous
    job: greet
    payload: { name: finance }

calendars:
  closed: { weekdays: [sat, sun], dates: [2027-01-01, 2027-12-24..2027-12-31] }

windows:
  month-end: { start: '0 8 L * *', end: '0 20 1 * *', timeZone: Asia/Shanghai, desiredReplicas: 10 }
