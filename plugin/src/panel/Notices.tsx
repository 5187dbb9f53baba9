import type { ComponentChildren } from "preact";
import { useMemo } from "preact/hooks";
import { differenceOf } from "../addresses";
import type { Problem } from "../api/client";
import type { Reply } from "../api/types";
import { Icon, type IconName } from "../controls/Icon";
import { labels } from "../labels";
import { BookLink } from "./BookLink";
import { addressOf } from "./Citations";
import { useSurroundings } from "./context";

type FallbackReason = NonNullable<Reply["fallback_reason"]>;

const FALLBACKS: Record<FallbackReason, string> = {
  budget: labels.fallbackBudget,
  paused: labels.fallbackPaused,
  model_unavailable: labels.fallbackModel,
  embedder_unavailable: labels.fallbackEmbedder,
  unsupported: labels.fallbackUnsupported,
};

const ICONS = {
  fallback: "info",
  refusal: "search",
  closest: "search",
  busy: "clock",
  closed: "clock",
  stopped: "info",
  offline: "offline",
  error: "warning",
} satisfies Record<string, IconName>;

export function Notice({
  kind,
  role,
  children,
}: {
  kind: keyof typeof ICONS;
  role?: "alert";
  children: ComponentChildren;
}) {
  return (
    <div class="askbook-notice" data-kind={kind} role={role}>
      <Icon name={ICONS[kind]} />
      <div>{children}</div>
    </div>
  );
}

/** Tells the reader of a fallback, and shows the server's notice. */
export function Caveats({ reply }: { reply: Reply }) {
  const { fallback_reason: reason, notice } = reply;
  const { earlier } = useRelated(reply);
  if (!reason && !notice) return null;
  // `budget` also covers a failed count and one address's share of the cap, which the notice then explains.
  const explained = reason === "budget" && !!notice;
  return (
    <Notice kind="fallback">
      {reason && !explained && <p>{FALLBACKS[reason] ?? labels.fallbackOther}</p>}
      {notice && <Linked text={notice} link={reply.error_message ? undefined : earlier} />}
    </Notice>
  );
}

export function Refusal({ reply }: { reply: Reply }) {
  const { earlier } = useRelated(reply);
  return (
    <Notice kind="refusal">
      {!reply.nothing_to_add && !earlier && <b>{labels.refusalTitle}</b>}
      <Linked text={reply.error_message ?? ""} link={earlier} />
    </Notice>
  );
}

export function Related({ reply }: { reply: Reply }) {
  const { others } = useRelated(reply);
  if (others.length === 0) return null;
  const titled = (title: string) => others.filter((link) => link.title === title).map(({ url }) => url);
  return (
    <div>
      <p class="askbook-caption">{labels.related}</p>
      <ul class="askbook-sources">
        {others.map(({ title, url }) => (
          <li key={url.href}>
            <BookLink class="askbook-row" url={url}>
              <Icon name="page" />
              <span>
                <bdi>{title}</bdi> {titled(title).length > 1 && <small>{differenceOf(url, titled(title))}</small>}
              </span>
            </BookLink>
          </li>
        ))}
      </ul>
    </div>
  );
}

/** The server's words. If they point to an earlier passage, its title is the link to that section. */
function Linked({ text, link }: { text: string; link: Link | undefined }) {
  if (!link) return <p dir="auto">{text}</p>;
  const start = text.lastIndexOf(link.title);
  return (
    <p dir="auto">
      {text.slice(0, start)}
      <BookLink url={link.url}>
        <bdi>{link.title}</bdi>
      </BookLink>
      {text.slice(start + link.title.length)}
    </p>
  );
}

type Link = { title: string; url: URL };

/** The link to an earlier passage that the server's words point to, and the links to other sections. */
function useRelated(reply: Reply): { earlier: Link | undefined; others: Link[] } {
  const { host } = useSurroundings();
  const links = (reply.related ?? []).flatMap(({ title, url: address }) => {
    const url = addressOf(address, host);
    return url ? [{ title, url }] : [];
  });
  // A plain refusal names the book, whose first page may have the same title.
  const mayPoint = !reply.error_message || reply.nothing_to_add || links.length === 1;
  const text = reply.error_message ?? reply.notice ?? "";
  const earlier = links.slice(0, 1).find(({ title }) => mayPoint && text.includes(title));
  return { earlier, others: links.filter((link) => link !== earlier) };
}

export function Failure({ problem, cutShort, onRetry }: { problem: Problem; cutShort: boolean; onRetry(): void }) {
  const { detail, retryAfter } = problem;
  const kind = problem.kind === "silent" ? "busy" : problem.kind;
  const opening = useMemo(() => whenOpen(problem), [problem]);
  const [title, advice] = {
    busy: [labels.busyTitle, retryAfter ? labels.busyWait(retryAfter) : labels.busyBody],
    closed: [labels.closedTitle, opening],
    offline: [navigator.onLine ? labels.unreachableTitle : labels.offlineTitle, labels.offlineBody],
    error: [labels.errorTitle, labels.errorBody],
    stopped: [labels.stoppedTitle, labels.errorBody],
  }[kind];
  return (
    <Notice kind={kind} role="alert">
      <b>{title}</b>
      {detail && !retryAfter && <p dir="auto">{detail}</p>}
      {cutShort && <p>{labels.cutShort}</p>}
      <p>{advice}</p>
      <button type="button" class="askbook-button" onClick={onRetry}>
        {labels.retry}
      </button>
    </Notice>
  );
}

/** In the reader's own time. With no word from the server, a limit lasts until midnight UTC at the latest. */
function whenOpen({ retryAfter }: Problem): string {
  const minute = Math.round(Date.now() / 60_000 + (retryAfter ?? 0) / 60);
  const time = new Date(retryAfter ? minute * 60_000 : new Date().setUTCHours(24, 0, 0, 0));
  const text = time.toLocaleString([], { month: "short", day: "numeric", hour: "numeric", minute: "2-digit" });
  return retryAfter ? labels.closedUntil(text) : labels.maybeClosedUntil(text);
}
