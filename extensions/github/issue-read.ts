import { failure, githubProvider, loginOf } from "./client.js";
import { issueOf, withinBudget } from "./issues.js";

export default githubProvider(
  { subject: ({ number }: { repo?: string; number: number }) => `issue ${number}` },
  async ({ api, at, repo }, { number }) => {
    const issue = { ...at, issue_number: number };
    const { data } = await api.request("GET /repos/{owner}/{repo}/issues/{issue_number}", issue);
    if (data.pull_request) throw failure(`${repo}#${number} is a pull request, not an issue.`, "Name an issue.");
    const comments = await api.paginate("GET /repos/{owner}/{repo}/issues/{issue_number}/comments", {
      ...issue,
      per_page: 100,
    });
    return {
      ...issueOf(repo, data),
      comments: withinBudget(comments.map(({ user, body = "" }) => ({ author: loginOf(user), body }))),
    };
  },
);
