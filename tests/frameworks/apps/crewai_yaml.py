from datetime import datetime

from crewai import Agent, Crew, Task
from crewai.project import CrewBase, agent


@CrewBase
class News:
    agents_config = "agents.yaml"
    tasks_config = "tasks.yaml"

    @agent
    def analyst(self):
        return Agent(config=self.agents_config["analyst"])

    def crew(self):
        task = Task(description="Write the report.", expected_output="One page.", agent=self.analyst())
        return Crew(agents=[self.analyst()], tasks=[task])


def report():
    News().crew().kickoff(inputs={"now": datetime.now().isoformat()})


report()
report()
