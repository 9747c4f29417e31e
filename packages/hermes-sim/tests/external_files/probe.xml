<?xml version="1.0" encoding="UTF-8"?>
<fmiModelDescription fmiVersion="3.0" modelName="probe" instantiationToken="probe">
  <CoSimulation modelIdentifier="probe" canHandleVariableCommunicationStepSize="true"/>
  <DefaultExperiment stepSize="0.05"/>
  <ModelVariables>
    <Float64 name="time" valueReference="50" causality="independent"/>
    <Int32 name="fault" valueReference="0" causality="parameter" variability="fixed" start="0"/>
    <Float64 name="number" valueReference="1" causality="input" start="0"/>
    <UInt8 name="small" valueReference="2" causality="input" start="0"/>
    <String name="lead.kind" valueReference="3" causality="input"><Start value=""/></String>
    <Float64 name="accel_mps2" valueReference="4" causality="output"/>
    <Float64 name="signals.clock" valueReference="5" causality="output"/>
    <Float64 name="signals.first" valueReference="6" causality="output"/>
    <Float64 name="signals.number" valueReference="101" causality="output"/>
    <UInt8 name="signals.small" valueReference="102" causality="output"/>
    <String name="signals.kind" valueReference="103" causality="output"/>
    <Float64 name="table" valueReference="60" causality="input" start="0 0"><Dimension start="2"/></Float64>
  </ModelVariables>
  <ModelStructure>
    <Output valueReference="4"/>
    <Output valueReference="5"/>
    <Output valueReference="6"/>
    <Output valueReference="101"/>
    <Output valueReference="102"/>
    <Output valueReference="103"/>
  </ModelStructure>
</fmiModelDescription>
