import { authQuery } from "@/api/auth";
import { cache } from "@/api/cache";
import { api, byId, hasCode } from "@/api/client";
import { onChange } from "@/api/stream";
import { reviewDrafts } from "@/features/review/drafts";
import { savedStore } from "@/lib/saved";
import { draftIds, dropDraft, dropDrafts, newSessionDraft } from "./drafts";

/** Drops a draft when its session goes, and all of them when whoever wrote them is no longer signed in. */
export function keepDraftsTidy() {
  const author = savedStore("author", "");
  let seen: string | undefined;
  onChange("session", ({ id, value }) => value || dropDraft(id));
  cache.getQueryCache().subscribe(({ query }) => {
    const status = query.queryKey[0] === authQuery.queryKey[0] && cache.getQueryData(authQuery.queryKey);
    const person = status ? (status.principal?.id ?? "") : seen;
    if (person === undefined || person === seen) return;
    seen = person;
    // Signing out reloads the page, which can overtake the deletion of files: so the next page does it again.
    if (!person || person !== author.get()) {
      dropDrafts();
      reviewDrafts.set({});
    }
    author.set(person);
    // Sessions may have gone while no page was open.
    for (const id of draftIds().filter((id) => id !== newSessionDraft)) {
      api.GET("/api/sessions/{id}", { params: byId(id) }).catch((error) => hasCode(error, "not_found") && dropDraft(id));
    }
  });
}
