<?xml version="1.0"?>
<?xml-model href="http://download.ros.org/schema/package_format3.xsd" schematypens="http://www.w3.org/2001/XMLSchema"?>
<package format="3">
  <name>group_models</name>
  <version>0.4.0</version>
  <description>Skeleton layouts, networks, inference and the default group behavior model</description>
  <maintainer email="maintainers@users.noreply.groupbehavior.example">Groupbehavior maintainers</maintainer>
  <license>Apache-2.0</license>

  <!-- torch is optional: only training and device:=cuda use it. -->
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>python3-onnxruntime-pip</exec_depend>
  <exec_depend>python3-yaml</exec_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
