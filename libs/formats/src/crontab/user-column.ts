// Only its place on a host says whether a crontab has a user column, so the text has to be weighed.

const words = (list: string): Set<string> => new Set(list.trim().split(/\s+/));

const ACCOUNTS = words(`
  root www-data www wwwrun nobody daemon operator admin ubuntu debian ec2-user centos pi vagrant
  postgres oracle deploy deployer jenkins apache nginx tomcat munin nagios zabbix`);

const PROGRAMS = words(`
  sh bash dash zsh ksh cd echo printf test exec env export source command true false sleep date
  python python2 python3 perl php ruby java npm npx yarn bundle make curl wget rsync scp ssh tar gzip
  find rm cp mv mkdir touch cat chmod chown nice ionice flock timeout chronic nohup sudo su
  run-parts logger logrotate systemctl kubectl certbot pg_dump mysqldump psql`);

export type Column = 'user' | 'command' | 'either';

/** With the group and login class that the BSDs allow. */
export function isUserName(word: string): boolean {
  return /^\w[\w.@-]*\$?(:[\w.-]+(\/\w+)?)?$/.test(word);
}

/** What the first word after the time is. */
export function firstColumn(rest: string): Column {
  const [first = '', second] = rest.split(/\s+/);
  if (second === undefined || !(isUserName(first) || ACCOUNTS.has(first.replace(/\/.*/, ''))))
    return 'command';
  // No command begins with an option or an operator.
  if (/^(-|[|&;<>]|\d>)/.test(second)) return 'command';
  if (ACCOUNTS.has(first.toLowerCase().replace(/[:/].*/, ''))) return 'user';
  // An interpreter is not given a binary to read.
  if (/^(php|python|perl|ruby|java)/.test(first) && /\/s?bin\/\w+$/.test(second)) return 'either';
  if (/^(docker|service)$/.test(first) && !second.includes('/')) return 'command';
  const script =
    /\.(sh|py|pl|php|rb)$/.test(first) || (first === 'node' && /\.[cm]?[jt]s$/.test(second));
  return script || PROGRAMS.has(first.replace(/(?<=^(?:php|python))[\d.]+$/, ''))
    ? 'command'
    : 'either';
}
