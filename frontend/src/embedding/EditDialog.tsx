import { useState } from "react";
import { Dialog } from "../ui/Dialog";
import { changeEmbed, type Disk, type Embed } from "./api";
import { EmbedForm } from "./EmbedForm";
import { PublicDisk } from "./PublicDisk";
import { FramePreview, LimitFields, OptionFields } from "./SettingsFields";
import { changesOf, settingsOf } from "./settings";

interface EditDialogProps {
  embed: Embed;
  disk: Disk;
  onSaved(): Promise<void>;
  onClose(): void;
}

export function EditDialog({ embed, disk, onSaved, onClose }: EditDialogProps) {
  const [settings, setSettings] = useState(() => settingsOf(embed));

  async function save() {
    await changeEmbed(embed.id, changesOf(settings));
    await onSaved();
  }

  return (
    <Dialog title={`Options of ${embed.name}`} className="embed-dialog" onClose={onClose}>
      <EmbedForm
        action="Save"
        aside={<PublicDisk title="What is public" disk={disk} />}
        onSubmit={save}
        onCancel={onClose}
      >
        <FramePreview embedId={embed.id} settings={settings} />
        <OptionFields settings={settings} files={disk.shown} onChange={setSettings} />
        <LimitFields settings={settings} onChange={setSettings} />
      </EmbedForm>
    </Dialog>
  );
}
