"""An analysis plan as a form."""

from PySide6.QtWidgets import QCheckBox, QComboBox, QFormLayout, QWidget

from mammoview.analysis.plan import Covariance, Endpoint, Method, Plan
from mammoview.gui.analysis_fields import Choice, NumberField, effects_choice, endpoint_choice


class PlanForm(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.endpoint = endpoint_choice()
        self.reference, self.compared = QComboBox(editable=True), QComboBox(editable=True)
        self.margin = NumberField("Margin", placeholder="For non-inferiority, such as 0.05")
        self.method = Choice({each: each.label for each in Method})
        self.covariance = Choice({each: each.label for each in Covariance})
        self.fixed = effects_choice()
        self.recall_threshold = NumberField("Recall from rating", placeholder="The recall column")
        self.specificity = NumberField("At specificity", Plan.specificity)
        self.binormal = QCheckBox("Binormal fits")
        self.interim = QCheckBox("Interim analysis")
        self.enriched = QCheckBox("Enriched set")
        self.sequential = QCheckBox("Sequential design")
        layout = QFormLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addRow("Primary endpoint", self.endpoint)
        layout.addRow("Reference modality", self.reference)
        layout.addRow("Compared modality", self.compared)
        for field in (self.margin, self.recall_threshold, self.specificity):
            layout.addRow(field.title, field)
        layout.addRow("Method", self.method)
        layout.addRow("Covariances", self.covariance)
        layout.addRow("Readers and cases", self.fixed)
        for box in (self.binormal, self.interim, self.enriched, self.sequential):
            layout.addRow("", box)
        for choice in self.findChildren(QComboBox):
            choice.setSizeAdjustPolicy(
                choice.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
            )

    def plan(self, title: str) -> Plan:
        """Raises AnalysisError for what cannot be a plan."""
        return Plan(
            title=title,
            endpoint=Endpoint(self.endpoint.word) if self.endpoint.word else None,
            reference=self.reference.currentText().strip() or None,
            compared=self.compared.currentText().strip() or None,
            margin=self.margin.optional(),
            method=Method(self.method.word),
            covariance=Covariance(self.covariance.word),
            fixed_readers=self.fixed.word == "readers",
            fixed_cases=self.fixed.word == "cases",
            recall_threshold=self.recall_threshold.optional(),
            specificity=self.specificity.required(),
            binormal=self.binormal.isChecked(),
            interim=self.interim.isChecked(),
            enriched=self.enriched.isChecked(),
            sequential=self.sequential.isChecked(),
        )

    def show_plan(self, plan: Plan) -> None:
        self.endpoint.choose(plan.endpoint)
        self.reference.setEditText(plan.reference or "")
        self.compared.setEditText(plan.compared or "")
        self.margin.set_value(plan.margin)
        self.method.choose(plan.method)
        self.covariance.choose(plan.covariance)
        self.fixed.choose("readers" * plan.fixed_readers + "cases" * plan.fixed_cases)
        self.recall_threshold.set_value(plan.recall_threshold)
        self.specificity.set_value(plan.specificity)
        self.binormal.setChecked(plan.binormal)
        self.interim.setChecked(plan.interim)
        self.enriched.setChecked(plan.enriched)
        self.sequential.setChecked(plan.sequential)

    def offer_modalities(self, modalities: list[str]) -> None:
        for choice in (self.reference, self.compared):
            typed = choice.currentText()
            choice.clear()
            choice.addItems(["", *modalities])
            choice.setEditText(typed)
