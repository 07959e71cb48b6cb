/** Takes a region, such as `us-east1`, or one of its zones. */
export function regionOf(location: string): string {
  return location.replace(/(?<=\d)-[a-z]\w*$/, '');
}
