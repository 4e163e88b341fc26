export const pathOfRun = (id: string): string => `/v1/runs/${encodeURIComponent(id)}`;
