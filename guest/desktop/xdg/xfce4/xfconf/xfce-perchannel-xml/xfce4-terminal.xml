<?xml version="1.0" encoding="UTF-8"?>
<channel name="xfce4-terminal" version="1.0">
  <property name="font-name" type="string" value="DejaVu Sans Mono 11"/>
  <property name="misc-show-unsafe-paste-dialog" type="bool" value="false"/>
</channel>
