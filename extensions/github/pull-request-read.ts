import { clip, type GitHub, githubProvider, loginOf } from "./client.js";

const TEXT_CHARACTERS = 8000;
const FAILED = ["failure", "timed_out", "action_required", "startup_failure"];

/** Only the GraphQL API says whether a thread is resolved. */
const THREADS = `query ($owner: String!, $repo: String!, $number: Int!, $after: String) {
  repository(owner: $owner, name: $repo) {
    pullRequest(number: $number) {
      reviewThreads(first: 100, after: $after) {
        pageInfo { hasNextPage endCursor }
        nodes { id isResolved path line comments(first: 100) { nodes { url body author { login } } } }
      }
    }
  }
}`;

interface Threads {
  pageInfo: { hasNextPage: boolean; endCursor: string | null };
  nodes: {
    id: string;
    isResolved: boolean;
    path: string;
    line: number | null;
    comments: { nodes: { url: string; body: string; author: { login: string } | null }[] };
  }[];
}

export default githubProvider(
  { subject: ({ number }: { repo?: string; number: number }) => `pull request ${number}`, needsToken: true },
  async (github, { number }) => {
    const { api, at, repo } = github;
    const { data } = await api.request("GET /repos/{owner}/{repo}/pulls/{pull_number}", { ...at, pull_number: number });
    return {
      repo,
      number,
      url: data.html_url,
      title: data.title,
      state: data.merged ? "merged" : data.state,
      branch: data.head.ref,
      base: data.base.ref,
      head_commit: data.head.sha,
      from_fork: data.head.repo?.full_name !== data.base.repo.full_name,
      reviews: await verdicts(github, number),
      unresolved_comments: await unresolvedComments(github, number),
      failing_checks: await failingChecks(github, data.head.sha),
    };
  },
);

async function verdicts({ api, at }: GitHub, pull_number: number): Promise<object[]> {
  const query = { ...at, pull_number, per_page: 100 };
  const reviews = await api.paginate("GET /repos/{owner}/{repo}/pulls/{pull_number}/reviews", query);
  // They come oldest first. A mere comment leaves a reviewer's verdict standing.
  const decisive = reviews.filter(({ state }) => state !== "COMMENTED" && state !== "PENDING");
  return [...new Map(decisive.map((review) => [loginOf(review.user), review]))]
    .filter(([, { state }]) => state !== "DISMISSED")
    .map(([author, { id, state, body }]) => ({
      id: `review_${id}`,
      author,
      state: state.toLowerCase(),
      body: clip(body, TEXT_CHARACTERS),
    }));
}

async function unresolvedComments({ api, at }: GitHub, number: number): Promise<object[]> {
  const threads: Threads["nodes"] = [];
  for (let after: string | null = null, more = true; more; ) {
    const page: { repository: { pullRequest: { reviewThreads: Threads } } } = await api.graphql(THREADS, {
      ...at,
      number,
      after,
    });
    const { nodes, pageInfo } = page.repository.pullRequest.reviewThreads;
    threads.push(...nodes.filter(({ isResolved }) => !isResolved));
    [after, more] = [pageInfo.endCursor, pageInfo.hasNextPage];
  }
  return threads.flatMap(({ id, path, line, comments: { nodes } }) => {
    const [first, ...replies] = nodes.map(({ author, body }) => ({
      author: loginOf(author),
      body: clip(body, TEXT_CHARACTERS),
    }));
    return first ? { id, url: nodes[0]?.url, ...first, path, line, replies } : [];
  });
}

/** Actions and apps report check runs; older services report commit statuses. */
async function failingChecks({ api, at }: GitHub, ref: string): Promise<object[]> {
  const query = { ...at, ref, per_page: 100 };
  const runs = await api.paginate("GET /repos/{owner}/{repo}/commits/{ref}/check-runs", query);
  const statuses = await api.paginate("GET /repos/{owner}/{repo}/commits/{ref}/statuses", query);
  // Statuses come newest first, with every earlier one of the same context.
  const latest = [...new Map(statuses.toReversed().map((status) => [status.context, status])).values()];
  return [
    ...runs
      .filter(({ conclusion }) => FAILED.includes(conclusion ?? ""))
      .map(({ id, name, html_url, conclusion, output: { title, summary, text } }) => ({
        id: `check_${id}`,
        name,
        url: html_url ?? "",
        summary: clip([title, summary, text].filter(Boolean).join("\n") || String(conclusion), TEXT_CHARACTERS),
      })),
    ...latest
      .filter(({ state }) => state === "failure" || state === "error")
      .map(({ id, context, target_url, description, state }) => ({
        id: `status_${id}`,
        name: context,
        url: target_url ?? "",
        summary: description ?? state,
      })),
  ];
}
