const OPTION = /\b(\w*pass(?:word|phrase)=)[^\s&]+?(?=[:,'")]*(?:[\s&]|$))/gi;

// A path loses one of the two slashes. The hint about a URL's form has "[user" here.
const REDIS_SCHEME = String.raw`(?:rediss?|valkeys?)(?:[+-]\w+)?:\/\/?(?!\/|\[user:password@\])`;
const ANY_SCHEME = String.raw`\b[a-z][\w+-]{0,30}:\/\/`;

// A Redis password is often typed raw, so it may hold anything but the start of another URL or an option.
const NOT_AT_END = String.raw`(?!:\/\/|[?&](?:ca|cert|key|\w*username|\w*pass\w+)=)`;
const USER = String.raw`[^\s/?#:"'[]*`;
const CREDENTIALS = [
  String.raw`${USER}:(?:${NOT_AT_END}\S)*`,
  // With spaces, unless it could be a port or the colon that ends a phrase.
  String.raw`${USER}:(?!\d+\b|\s)(?:${NOT_AT_END}[^\n@])*`,
  // A password with no colon before it.
  String.raw`[^\s/?"']+`,
];

const IN_URL = new RegExp(
  String.raw`(${REDIS_SCHEME})(?:${CREDENTIALS.join('|')})@|(${ANY_SCHEME})${USER}:[^\s/?"']*@`,
  'gi',
);

/** A URL typed in the wrong place is echoed in the error about it. The rest of the text is left alone. */
export function hidePasswords(text: string): string {
  return text.replace(IN_URL, '$1$2***@').replace(OPTION, '$1***');
}
