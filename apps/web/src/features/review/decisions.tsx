import { type ComponentProps, useState } from "react";
import { api, byId, call, hasCode } from "@/api/client";
import { useWorkspace } from "@/api/resources";
import type { Schema } from "@/api/types";
import { patiently, useWorktree, type Worktree } from "@/features/worktrees/queries";
import { count } from "@/lib/format";
import { savedStore } from "@/lib/saved";
import { Button } from "@/ui/Button";
import { openDialog, TaskDialog } from "@/ui/Dialogs";
import { Field, Input, Select, Switch, Textarea } from "@/ui/Field";
import { Notice } from "@/ui/Notice";
import { toast } from "@/ui/toasts";
import { dropDraft, useDraft, writeDraft } from "./drafts";
import { Unfinished } from "./Unfinished";

/** What a decision is about. */
export interface Subject {
  worktree: Worktree;
  /** The one on screen. */
  revision: string;
  /** What the screen leaves out of that revision. */
  unseen: string[];
  /** Shows the present work, or another revision of the same files. */
  load: (revision?: string) => void;
  /** Takes the reader to the top, where the outcome is. */
  announce: () => void;
}

type Asking = { subject: Subject; onClose: () => void };

/** The text of a dialog's field, kept as a draft, with a key that lasts as long as that text and that revision. */
export function useKept({ worktree, revision }: Subject, name: string) {
  const id = `${worktree.id} ${name}`;
  const draft = useDraft(id);
  const [blankKey] = useState(() => crypto.randomUUID());
  return {
    field: { value: draft?.text ?? "", onChange: (event: { target: { value: string } }) => writeDraft(id, event.target.value) },
    text: draft?.text.trim() || undefined,
    header: { "Idempotency-Key": `${draft?.key ?? blankKey}-${revision.slice(0, 16)}` },
    drop: () => dropDraft(id),
  };
}

/** A dialog whose request names the revision on screen. If the Host refuses because the work or its base has moved, it offers the new diff. */
function Decision({ subject, children, run, ...task }: Asking & ComponentProps<typeof TaskDialog>) {
  const [refused, setRefused] = useState(false);
  async function attempt() {
    try {
      await run();
    } catch (error) {
      setRefused(hasCode(error, "conflict"));
      throw error;
    }
  }
  function load() {
    subject.load();
    task.onClose();
  }
  return (
    <TaskDialog {...task} run={attempt}>
      {subject.unseen.length > 0 && <Notice>{`This takes in more than your screen shows: ${subject.unseen.join("; ")}.`}</Notice>}
      {children}
      {(refused || subject.worktree.revision !== subject.revision) && (
        <Notice>
          <p>The diff on your screen may be out of date, and Fleet takes only what you have seen.</p>
          <Button className="mt-2" onClick={load}>
            Load the latest
          </Button>
        </Notice>
      )}
    </TaskDialog>
  );
}

function Unsent({ worktree }: { worktree: Worktree }) {
  const { unsent } = (useWorktree(worktree.id) ?? worktree).review;
  return (
    <>
      <Unfinished worktreeId={worktree.id} />
      {unsent ? <Notice>{`The agent has not been sent ${count(unsent, "comment")}. Only a request for changes sends them.`}</Notice> : null}
    </>
  );
}

function ApproveDialog({ subject, onClose }: Asking) {
  const { worktree, revision } = subject;
  const note = useKept(subject, "approval");
  async function run() {
    await api.POST("/api/worktrees/{id}/approve", {
      params: { ...byId(worktree.id), header: note.header },
      body: { revision, note: note.text },
    });
    note.drop();
    toast("Approved.");
  }
  return (
    <Decision subject={subject} title="Approve this work" action="Approve" run={run} onClose={onClose}>
      <p className="wrap-anywhere text-ink-soft">It leaves the queue until it changes. Nothing goes into {worktree.base} yet.</p>
      <Field label="Note (optional)">
        <Textarea rows={3} {...note.field} />
      </Field>
      <Unsent worktree={worktree} />
    </Decision>
  );
}

type Strategy = Schema<"Integration">["strategy"];

const lastStrategy = savedStore<Strategy>("strategy", "merge");

const uncommitted = ({ uncommitted }: Worktree) =>
  uncommitted ? ` Its ${count(uncommitted, "uncommitted file")} will be committed first.` : "";

function IntegrateDialog({ subject, onClose }: Asking) {
  const { worktree, revision } = subject;
  const [strategy, setStrategy] = useState(lastStrategy.get);
  const message = useKept(subject, "message");
  const pushes = useWorkspace(worktree.workspaceId)?.worktrees?.pushBase && worktree.remote;
  async function run() {
    lastStrategy.set(strategy);
    const body = { revision, strategy, message: message.text };
    const { result } = await call(api.POST("/api/worktrees/{id}/integrate", { params: byId(worktree.id), body, ...patiently() }));
    if (result === "integrated") message.drop();
    subject.announce();
  }
  return (
    <Decision subject={subject} title={`Integrate into ${worktree.base}`} action="Integrate" run={run} onClose={onClose}>
      <p className="wrap-anywhere text-ink-soft">
        All the work of {worktree.branch} goes in.{uncommitted(worktree)}
        {pushes && ` Then ${worktree.base} is pushed to ${worktree.remote}.`} A conflict changes nothing.
      </p>
      <Field label="How">
        <Select value={strategy} onChange={(event) => setStrategy(event.target.value as Strategy)}>
          <option value="merge">Merge: keep its commits</option>
          <option value="squash">Squash: make one commit</option>
        </Select>
      </Field>
      <Field label="Commit message" hint="Fleet writes one if this is blank.">
        <Textarea rows={3} {...message.field} />
      </Field>
      <Unsent worktree={worktree} />
    </Decision>
  );
}

function PushDialog({ subject, base, onClose }: Asking & { base: boolean }) {
  const { worktree, revision } = subject;
  const message = useKept(subject, "push");
  async function run() {
    const body = base ? { base } : { revision, message: message.text };
    const push = await call(api.POST("/api/worktrees/{id}/push", { params: byId(worktree.id), body, ...patiently() }));
    if (!base) message.drop();
    // Committing gave the same files a new revision.
    if (push.revision && push.revision !== revision) subject.load(push.revision);
    subject.announce();
  }
  const task = { title: `Push ${base ? worktree.base : "the branch"}`, action: "Push", run, onClose };
  const text = (
    <p className="wrap-anywhere text-ink-soft">
      The Node pushes {base ? worktree.base : worktree.branch} to {worktree.remote ?? "its remote"}.{!base && uncommitted(worktree)}
    </p>
  );
  if (base) return <TaskDialog {...task}>{text}</TaskDialog>;
  return (
    <Decision subject={subject} {...task}>
      {text}
      {worktree.uncommitted > 0 && (
        <Field label="Commit message" hint="Fleet writes one if this is blank.">
          <Textarea rows={3} {...message.field} />
        </Field>
      )}
    </Decision>
  );
}

function PullRequestDialog({ subject, onClose }: Asking) {
  const { worktree, revision } = subject;
  const [title, text] = [useKept(subject, "title"), useKept(subject, "description")];
  const [draft, setDraft] = useState(false);
  async function run() {
    const params = byId(worktree.id);
    await api.POST("/api/worktrees/{id}/pull-request", {
      params,
      body: { revision, title: title.text, body: text.text, draft },
      ...patiently(),
    });
    title.drop();
    text.drop();
    subject.load((await call(api.GET("/api/worktrees/{id}", { params }))).review.push?.revision ?? revision);
    subject.announce();
  }
  return (
    <Decision subject={subject} title="Open a pull request" action="Push and open" run={run} onClose={onClose}>
      <p className="wrap-anywhere text-ink-soft">
        The Node pushes {worktree.branch}, and asks for it to go into {worktree.base}.{uncommitted(worktree)}
      </p>
      <Field label="Title" hint="Fleet writes the title and the description if they are blank.">
        <Input {...title.field} />
      </Field>
      <Field label="Description">
        <Textarea rows={4} {...text.field} />
      </Field>
      <Switch label="As a draft" checked={draft} onChange={setDraft} />
    </Decision>
  );
}

export const askToApprove = (subject: Subject) => openDialog((close) => <ApproveDialog subject={subject} onClose={close} />);
export const askToIntegrate = (subject: Subject) => openDialog((close) => <IntegrateDialog subject={subject} onClose={close} />);
export const askToPush = (subject: Subject, base: boolean) =>
  openDialog((close) => <PushDialog subject={subject} base={base} onClose={close} />);
export const askForPullRequest = (subject: Subject) => openDialog((close) => <PullRequestDialog subject={subject} onClose={close} />);
