import { githubProvider } from "./client.js";
import { openIssues } from "./issues.js";

export default githubProvider(
  { subject: (_: { repo?: string; labels: string[]; limit: number }) => "the issues" },
  async (github, { labels, limit }) => ({ issues: await openIssues(github, labels, limit) }),
);
