<?xml version="1.0" encoding="UTF-8"?>
<!--
  For the CAMERA's process, when it is on the same machine:
    export FASTRTPS_DEFAULT_PROFILES_FILE=/path/to/fastdds_large_images.xml
  Fast DDS's own shared-memory segment is smaller than one image, so images overwrite themselves
  in transit, and a subscriber that was killed can leave it too full for any. The segment must fit in /dev/shm.

  Name no network transport here. ROS adds its own after this one, as ROS_LOCALHOST_ONLY and
  ROS_AUTOMATIC_DISCOVERY_RANGE say, and one named here would escape those limits.
-->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>shared_memory</transport_id>
      <type>SHM</type>
      <segment_size>16777216</segment_size>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="large_images" is_default_profile="true">
    <rtps>
      <userTransports>
        <transport_id>shared_memory</transport_id>
      </userTransports>
    </rtps>
  </participant>
</profiles>
