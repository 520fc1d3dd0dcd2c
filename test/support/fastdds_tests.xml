<?xml version="1.0" encoding="UTF-8"?>
<!--
  Tests run several DDS participants in one process. Fast DDS's shortcut for discovery between those
  sometimes leaves a publisher and a subscriber unmatched for good, so discovery takes the usual way.
-->
<dds xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <library_settings>
    <intraprocess_delivery>USER_DATA_ONLY</intraprocess_delivery>
  </library_settings>
</dds>
