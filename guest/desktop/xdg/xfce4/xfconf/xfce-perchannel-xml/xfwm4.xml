<?xml version="1.0" encoding="UTF-8"?>
<channel name="xfwm4" version="1.0">
  <property name="general" type="empty">
    <property name="use_compositing" type="bool" value="false"/>
    <property name="workspace_count" type="int" value="1"/>
    <property name="button_layout" type="string" value="O|HMC"/>
    <property name="placement_ratio" type="int" value="100"/>
    <property name="mousewheel_rollup" type="bool" value="false"/>
    <property name="easy_click" type="string" value="None"/>
  </property>
</channel>
