// One entry of a NodeGroup's `disruption.budgets`.
import { z } from 'zod';
import { countOrPercent, optional } from './fields.js';
import { withRules } from './rules.js';

const BUDGET_REASONS = [
  'Empty',
  'Underused',
  'Consolidated',
  'Drifted',
  'Expired',
  'Unhealthy',
] as const;

function cronField(value: string, step: string): string {
  const term = `((${value})|([*]|(${value})-(${value}))(/(${step}))?)`;
  return `${term}(,${term})*`;
}

const CRON_FIELDS = [
  cronField('[0-5]?[0-9]', '[1-9]|[1-5][0-9]'),
  cronField('[01]?[0-9]|2[0-3]', '[1-9]|1[0-9]|2[0-3]'),
  cronField('0?[1-9]|[12][0-9]|3[01]', '[1-9]|[12][0-9]|3[01]'),
  cronField('0?[1-9]|1[0-2]|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec', '[1-9]|1[0-2]'),
  cronField('[0-7]|sun|mon|tue|wed|thu|fri|sat', '[1-7]'),
];
const CRON = `^(@(yearly|annually|monthly|weekly|daily|hourly)|${CRON_FIELDS.join(' +')})$`;

const schedule = withRules(
  z.string().max(64),
  {
    cel: `self.matches('(?i)${CRON}')`,
    holds: (text) => new RegExp(CRON, 'i').test(text),
    message: 'must be a cron schedule of five fields, such as "0 9 * * mon-fri"',
  },
  {
    cel: "self.findAll('[0-9]{1,2}-[0-9]{1,2}').all(r, int(r.find('^[0-9]+')) <= int(r.find('[0-9]+$')))",
    holds: (text) =>
      [...text.matchAll(/([0-9]+)-([0-9]+)/g)].every(([, from, to]) => Number(from) <= Number(to)),
    message: 'a range must run from low to high; write 22-2 as 22-23,0-2',
  },
);

function isTimeZone(timeZone: string): boolean {
  try {
    new Intl.DateTimeFormat('en', { timeZone });
    return true;
  } catch {
    return false;
  }
}

const timeZone = withRules(z.string().max(64), {
  // Looking up an unknown zone is an error, which fails the rule.
  cel: "self.matches('^[A-Z]') && self != 'Local' && timestamp('2000-01-01T00:00:00Z').getHours(self) >= 0",
  holds: (name) => /^[A-Z]/.test(name) && isTimeZone(name),
  message: 'must be a time zone such as Europe/Berlin',
});

export const budget = withRules(
  z.strictObject({
    nodes: countOrPercent.describe('A count, or a percentage of the group, rounded up.'),
    reasons: z
      .array(z.enum(BUDGET_REASONS))
      .min(1)
      .max(BUDGET_REASONS.length)
      .optional()
      .describe('The removals that it limits. Default: all but Unhealthy.'),
    schedule: schedule.optional().describe('When it starts to apply, as cron. Default: always.'),
    duration: optional.duration('How long it applies from each start.'),
    timeZone: timeZone.optional().describe("The schedule's time zone. Default UTC."),
  }),
  {
    field: 'duration',
    cel: 'has(self.schedule) == has(self.duration)',
    holds: (entry) => (entry.schedule === undefined) === (entry.duration === undefined),
    message: 'schedule and duration must be set together',
  },
  {
    field: 'duration',
    cel: "!has(self.duration) || self.duration.matches('[1-9]')",
    holds: (entry) => entry.duration === undefined || /[1-9]/.test(entry.duration),
    message: 'a window must last longer than 0',
  },
  {
    field: 'timeZone',
    cel: '!has(self.timeZone) || has(self.schedule)',
    holds: (entry) => entry.timeZone === undefined || entry.schedule !== undefined,
    message: 'timeZone needs a schedule',
  },
);

export type Budget = z.infer<typeof budget>;
