export const UNRENDERED =
  'this is an unrendered template; render it first, with "helm template" or ' +
  '"salt-call slsutil.renderer", and pass the result';

export function mentionsTemplate(text: string): boolean {
  return /\{[{%]/.test(text);
}

/** Whether a Helm or Jinja tag begins at a brace that stands outside any YAML string or comment. */
export function opensTemplateTag(text: string, offset: number): boolean {
  return /^\{(\{(?!\{)|[%#])/.test(text.slice(offset, offset + 3));
}
