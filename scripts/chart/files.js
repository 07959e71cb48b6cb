// What is generated for the chart, and what is generated from it.
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { parseAllDocuments, visit } from 'yaml';
import { findPrograms } from '../../dist/programs/find.js';
import { valuesSchema } from './values-schema.js';

const ALERTS = 'deploy/monitoring/alerts.yaml';

const inProject = (path) => fileURLToPath(new URL(`../../${path}`, import.meta.url));

/** A chart can read no file outside its folder, and npm packs no links, so it gets copies. */
export function chartInputs(generated) {
  const copies = [...generated, [ALERTS, readFileSync(inProject(ALERTS), 'utf8')]]
    .filter(([path]) => path.startsWith('deploy/'))
    .map(([path, content]) => [path.replace('deploy/', 'deploy/chart/files/'), content]);
  const schema = `${JSON.stringify(valuesSchema(), null, 2)}\n`;
  return [...copies, ['deploy/chart/values.schema.json', schema]];
}

/** Call it once `chartInputs` are written. */
export async function plainManifests(notice) {
  const { helm } = await findPrograms(['helm'], console.error);
  const render = (...args) => {
    const release = ['vpsie-autoscaler', inProject('deploy/chart'), '--namespace=kube-system'];
    const yaml = execFileSync(helm, ['template', ...release, '--set=crds.install=false', ...args]);
    return `# ${notice}\n${parseAllDocuments(String(yaml), { version: '1.1' }).map(tidy).join('')}`;
  };
  return [['deploy/manifests/vpsie-autoscaler.yaml', render()]];
}

/** Helm's own spacing differs between its versions. */
function tidy(document) {
  visit(document, {
    Scalar(_, scalar) {
      scalar.type = undefined;
    },
    Map(_, map) {
      map.flow = false;
    },
  });
  return (
    document
      .toString({
        lineWidth: 100,
        flowCollectionPadding: false,
        singleQuote: true,
        directives: true,
      })
      .trim() + '\n'
  );
}
