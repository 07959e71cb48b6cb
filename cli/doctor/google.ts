import { SCALING_PERMISSIONS } from '../../core/gke/permissions.js';
import type { Sources } from '../../workers/node-scaling/sources.js';
import { failed, ok, run, skipped, type Check } from './report.js';

export async function checkGoogle({ clouds }: Sources): Promise<Check[]> {
  const { google } = clouds;
  if (!google) return [];
  const check = await run('Google permissions', async () => {
    const projects = clouds.googleProjects();
    if (projects.length === 0) return skipped('No NodeGroup names a project.');
    for (const project of projects) {
      const missing = await google.missingPermissions(project, SCALING_PERMISSIONS);
      if (missing.length > 0) return failed(`Grant these on ${project}: ${missing.join(', ')}.`);
    }
    return ok(`The credentials may scale node pools in ${projects.join(', ')}.`);
  });
  return [check];
}
