// Words for times, sizes and names.

export function duration(millis) {
  if (millis < 1000) return `${Math.max(0, Math.round(millis))} ms`;
  const seconds = millis / 1000;
  if (seconds < 10) return `${seconds.toFixed(1)} s`;
  if (seconds < 90) return `${Math.round(seconds)} s`;
  if (seconds < 90 * 60) return `${Math.round(seconds / 60)} min`;
  if (seconds < 48 * 3600) return `${Math.round(seconds / 3600)} h`;
  return `${Math.round(seconds / 86400)} days`;
}

const formatter = (options) => {
  const format = new Intl.DateTimeFormat(undefined, options);
  return (at) => format.format(new Date(at));
};
export const clock = formatter({ hour: "2-digit", minute: "2-digit", second: "2-digit", hourCycle: "h23" });
export const day = formatter({ weekday: "long", day: "numeric", month: "long", year: "numeric" });
export const moment = formatter({ day: "numeric", month: "short", hour: "2-digit", minute: "2-digit", hourCycle: "h23" });

export const count = (n) => n.toLocaleString();
export const plural = (n, noun) => `${count(n)} ${noun}${n === 1 ? "" : "s"}`;

/** cost has no currency, since the configured prices have none. */
export const cost = (amount) => amount.toLocaleString(undefined, amount && amount < 1 ? { maximumSignificantDigits: 2 } : { maximumFractionDigits: 2 });

const channels = new Map(Object.entries({ slack: "Slack", email: "Email", sms: "SMS", api: "API", trigger: "Trigger", agent: "Sub-agent" }));
export const channel = (name) => channels.get(name) ?? name;

/** pretty indents JSON, given as a value or as text. Other text, and text whose numbers parsing could round, is left as it is. */
export function pretty(value) {
  if (typeof value !== "string") return JSON.stringify(value, null, 2) ?? "";
  try {
    return /\d{16}/.test(value) ? value : JSON.stringify(JSON.parse(value), null, 2);
  } catch {
    return value;
  }
}
