// Lays the rows out as a Grafana dashboard.
import { FEATURE_ROWS } from './feature-rows.js';
import { NODE_ROWS } from './node-rows.js';

const GRID_WIDTH = 24;
const HEIGHTS = { stat: 4, timeseries: 8 };
const datasource = { type: 'prometheus', uid: '${datasource}' };

function labelVariable(name, selector) {
  const query = `label_values(vpsie_autoscaler_nodegroup_max_nodes${selector}, ${name})`;
  const all = { includeAll: true, allValue: '.*', current: { text: 'All', value: '$__all' } };
  return { name, type: 'query', datasource, query, refresh: 2, sort: 1, multi: true, ...all };
}

function toPanel({ type, title, description, unit = 'short', queries }) {
  return {
    type,
    title,
    description,
    datasource,
    targets: Object.entries(queries).map(([legendFormat, expr], index) => {
      const refId = String.fromCharCode('A'.charCodeAt(0) + index);
      return { refId, expr, legendFormat, instant: type === 'stat' };
    }),
    // Grafana would paint any figure above 80 red.
    fieldConfig: { defaults: { unit, min: 0, color: { mode: 'palette-classic' } }, overrides: [] },
  };
}

function layOut(rows) {
  const placed = [];
  let y = 0;
  for (const { title, lines, collapsed = false } of rows) {
    const row = { type: 'row', title, collapsed, gridPos: { x: 0, y, w: GRID_WIDTH, h: 1 } };
    y += 1;
    const panels = lines.flatMap((line) => {
      const w = GRID_WIDTH / line.length;
      const h = HEIGHTS[line[0].type];
      const top = y;
      y += h;
      return line.map((one, at) => ({ ...toPanel(one), gridPos: { x: at * w, y: top, w, h } }));
    });
    // A closed row holds its panels; an open one is followed by them.
    placed.push({ ...row, panels: collapsed ? panels : [] }, ...(collapsed ? [] : panels));
  }
  placed.flatMap((one) => [one, ...(one.panels ?? [])]).forEach((one, at) => (one.id = at + 1));
  return placed;
}

export function dashboardFile() {
  const dashboard = {
    uid: 'vpsie-autoscaler',
    title: 'vpsie-autoscaler',
    tags: ['kubernetes', 'autoscaling'],
    schemaVersion: 39,
    graphTooltip: 1,
    refresh: '30s',
    time: { from: 'now-6h', to: 'now' },
    templating: {
      list: [
        { name: 'datasource', type: 'datasource', query: 'prometheus' },
        labelVariable('namespace', ''),
        labelVariable('nodegroup', '{namespace=~"$namespace"}'),
      ],
    },
    panels: layOut([...NODE_ROWS, ...FEATURE_ROWS]),
  };
  return `${JSON.stringify(dashboard, null, 2)}\n`;
}
